// The player's panel: one generation, heard as it is made or from the history.

import { call, events, request } from "./api.js";
import { $, clock, element, guarded, onClick } from "./dom.js";
import { Player } from "./player.js";
import { drawWaveform } from "./waveform.js";
import { Words } from "./words.js";

const DECODING_RATE = 48000;
const KEY_STEPS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5 };
let current = null;
let leaving = new AbortController();
let drawn = "";

/** Stops what is playing. What was being made goes on, into the history. */
function leave() {
  leaving.abort();
  current?.player.close();
  current = null;
  $("#reader").hidden = true;
  return (leaving = new AbortController()).signal;
}

function open({ id, text }) {
  drawn = "";
  current = { id, player: new Player(), words: new Words(text), isWhole: false };
  $("#reader").hidden = false;
  $("#downloads").hidden = $("#cancel").hidden = true;
  $("#status").textContent = "";
  $("#reader").scrollIntoView({ block: "nearest" });
  return current;
}

export async function speakAloud(fields) {
  const signal = leave();
  const frames = events("POST", "generate/live", fields, signal);
  const reading = open((await frames.next()).value.generation);
  $("#cancel").hidden = false;
  guarded(async () => {
    await Promise.all([listen(reading, frames), followStatus(reading, signal)]);
    reading.isWhole = true;
  })();
}

export async function playStored(generation) {
  const signal = leave();
  const path = `audio/${generation.id}`;
  const content = await (await request("GET", path, undefined, signal)).arrayBuffer();
  const audio = await new OfflineAudioContext(1, 1, DECODING_RATE).decodeAudioData(content);
  // What was imported has no timings.
  const { timings } = await call("GET", `${path}/timings`).catch(() => ({ timings: [] }));
  signal.throwIfAborted();
  const reading = Object.assign(open(generation), { isWhole: true });
  reading.words.timings = timings;
  reading.player.add(audio.getChannelData(0), audio.sampleRate);
  $("#downloads").hidden = false;
}

export const pauseReading = () => current?.player.pause(true);

async function listen({ player, words }, frames) {
  for await (const { audio, rate, timings } of frames) {
    const bytes = Uint8Array.from(atob(audio), (letter) => letter.charCodeAt(0));
    player.add(Float32Array.from(new Int16Array(bytes.buffer), (n) => n / 32768), rate);
    words.timings.push(...timings);
  }
}

async function followStatus(reading, signal) {
  for await (const state of events("GET", `generate/${reading.id}/status`, undefined, signal)) {
    $("#status").textContent = describe(state);
    $("#downloads").hidden = state.status !== "completed";
    $("#cancel").hidden = ["completed", "failed"].includes(state.status);
    if (state.status === "failed") {
      reading.isWhole = true;
      if (!reading.wasCancelled) throw new Error(`${state.error}. You can retry it from History.`);
    }
  }
}

function describe({ status, progress, queue_position: ahead, fitting_voice: isFitting }) {
  if (status === "completed") return "Saved in History.";
  if (status === "failed") return "It was not finished.";
  if (ahead) return `Waiting for ${ahead} ahead of it…`;
  if (isFitting) return `Learning the voice, which happens once: ${progress}%`;
  if (status === "loading_model") return "Loading the model. Its first use downloads it…";
  return `Generating: ${progress}%`;
}

const hasEnded = ({ player, isWhole }) => isWhole && player.position >= player.seconds;

function draw() {
  requestAnimationFrame(draw);
  if (!current) return;
  const { position, seconds, peaks, isPaused } = current.player;
  const state = [position.toFixed(2), seconds, isPaused, hasEnded(current), innerWidth].join();
  if (state === drawn) return;
  drawn = state;
  current.words.show(position, hasEnded(current));
  drawWaveform($("#waveform canvas"), peaks, position / seconds);
  Object.assign($("#position"), { max: seconds, value: position, ariaValueText: clock(position) });
  $("#clock").textContent = `${clock(position)} / ${clock(seconds)}`;
  $("#play").textContent = isPaused || hasEnded(current) ? "Play" : "Pause";
}

async function download(format) {
  const { id } = current;
  const path = ["srt", "vtt"].includes(format) ? `audio/${id}/timings` : `audio/${id}`;
  const file = await (await request("GET", `${path}?format=${format}`)).blob();
  const href = URL.createObjectURL(file);
  element("a", { href, download: `speech-${id.slice(0, 8)}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function setUpReader() {
  $("#play").addEventListener("click", () => {
    const isOver = hasEnded(current);
    if (isOver) current.player.seek(0);
    current.player.pause(!isOver && !current.player.isPaused);
  });
  onClick("#cancel", async () => {
    current.wasCancelled = true;
    current.player.pause(true);
    await call("POST", `generate/${current.id}/cancel`);
  });
  $("#position").addEventListener("input", ({ target }) => current.player.seek(target.valueAsNumber));
  $("#position").addEventListener("keydown", (event) => {
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    current.player.seek(current.player.position + KEY_STEPS[event.key]);
  });
  for (const control of $("#downloads").children) {
    control.ariaLabel = `Download ${control.textContent}`;
    control.addEventListener("click", guarded(() => download(control.dataset.format), control));
  }
  draw();
}
