import io
import wave

from voicebox.utterance import Audio

FULL_SCALE = 2**15 - 1


def encode_wav(audio: Audio) -> bytes:
    """Mono 16-bit PCM."""
    pcm = (audio.samples.clip(-1, 1) * FULL_SCALE).round().astype("int16")
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(pcm.itemsize)
        file.setframerate(audio.rate)
        file.writeframes(pcm.tobytes())
    return buffer.getvalue()
