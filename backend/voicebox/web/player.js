// Plays a recording that may still be arriving.

const LOOKAHEAD_SECONDS = 5;
const LEAD_SECONDS = 0.05;
export const PEAKS_PER_SECOND = 100;

export class Player {
  seconds = 0;
  peaks = [];
  isPaused = false;
  #context = null;
  #parts = [];
  #next = 0; // The first part that is not yet scheduled.
  #sources = new Set();
  #origin = -Infinity; // The context's time at the recording's start.
  #from = 0;
  #until = 0; // How far it is scheduled.
  // A timer, as a hidden tab gets no animation frames.
  #timer = setInterval(() => this.#schedule(), 250);

  add(samples, rate) {
    if (!samples.length) return;
    // At the recording's own rate, its parts join without a click.
    this.#context ??= new AudioContext({ sampleRate: rate });
    if (this.isPaused) this.#context.suspend();
    const buffer = this.#context.createBuffer(1, samples.length, rate);
    buffer.copyToChannel(samples, 0);
    this.#parts.push({ buffer, start: this.seconds });
    for (let n = 0; n < samples.length; n++) {
      const place = Math.floor((this.seconds + n / rate) * PEAKS_PER_SECOND);
      this.peaks[place] = Math.max(this.peaks[place] ?? 0, Math.abs(samples[n]));
    }
    this.seconds += buffer.duration;
    this.#schedule();
  }

  get position() {
    if (!this.#context) return 0;
    return Math.max(this.#from, Math.min(this.#context.currentTime - this.#origin, this.#until));
  }

  pause(isPaused) {
    this.isPaused = isPaused;
    return isPaused ? this.#context?.suspend() : this.#context?.resume();
  }

  seek(seconds) {
    for (const source of this.#sources) source.stop();
    this.#from = this.#until = Math.max(0, Math.min(seconds, this.seconds));
    this.#next = Math.max(0, this.#parts.findLastIndex((part) => part.start <= this.#from));
    this.#origin = -Infinity;
    this.#schedule();
  }

  close() {
    clearInterval(this.#timer);
    this.#context?.close();
  }

  #schedule() {
    while (this.#next < this.#parts.length && this.#until < this.position + LOOKAHEAD_SECONDS) {
      const { buffer, start } = this.#parts[this.#next++];
      const { currentTime, sampleRate, destination } = this.#context;
      if (this.#origin + this.#until < currentTime) {
        // After a seek, or a wait for the engine, it goes on from where it was.
        this.#from = this.#until;
        this.#origin = Math.round((currentTime + LEAD_SECONDS - this.#until) * sampleRate) / sampleRate;
      }
      const source = new AudioBufferSourceNode(this.#context, { buffer });
      source.onended = () => this.#sources.delete(source);
      source.connect(destination);
      source.start(this.#origin + this.#until, Math.max(0, this.#until - start));
      this.#sources.add(source);
      this.#until = start + buffer.duration;
    }
  }
}
