const REASONS = {
  NotAllowedError: "Allow this page to use the microphone, or choose a recording instead.",
  NotFoundError: "No microphone was found. Connect one, or choose a recording instead.",
};

/** Starts recording, and returns a function that stops it and gives the recording. */
export async function startRecording() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers record only on localhost or over HTTPS. Choose a recording instead.");
  }
  // These would change the voice that is to be cloned.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(REASONS[error.name] ?? `The microphone cannot be used: ${error.message}`);
  });
  const recorder = new MediaRecorder(stream);
  const recording = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  return () => {
    recorder.stop();
    for (const track of stream.getTracks()) track.stop();
    return recording;
  };
}
