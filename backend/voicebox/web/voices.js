import { call } from "./api.js";
import { $, button, entry, languageName, line, onClick, onSubmit, refill } from "./dom.js";
import { startRecording } from "./recorder.js";
import { loadVoices, previewVoice } from "./voice-list.js";

// A sample may have 30 s.
const MAX_RECORDING_SECONDS = 29;
let sample = null;
let recording = null;

function setSample(file) {
  sample = file;
  URL.revokeObjectURL($("#sample").src);
  if (file) $("#sample").src = URL.createObjectURL(file);
  $("#sample").hidden = !file;
}

async function record() {
  const stop = await startRecording();
  let seconds = 0;
  const tick = () => {
    $("#record").textContent = `Stop (${seconds} s)`;
    if (seconds++ === MAX_RECORDING_SECONDS) endRecording();
  };
  recording = { stop, timer: setInterval(tick, 1000) };
  tick();
}

async function endRecording() {
  const { stop, timer } = recording;
  recording = null;
  clearInterval(timer);
  $("#record").textContent = "Record";
  $("#sample-file").value = "";
  setSample(await stop());
}

async function clone() {
  if (recording) await endRecording();
  if (!sample) throw new Error("Record a sample, or choose a recording, first.");
  const fields = { name: $("#clone-name").value.trim(), language: $("#clone-language").value };
  const { id, name } = await call("POST", "profiles", fields);
  const form = new FormData();
  form.set("file", sample, "sample");
  form.set("reference_text", $("#sample-text").value);
  $("#clone-status").textContent = "Listening to the sample…";
  try {
    const { warning } = await call("POST", `profiles/${id}/samples`, form);
    $("#clone-status").textContent = `${name} is ready under Speak. ${warning ?? ""}`;
  } catch (error) {
    $("#clone-status").textContent = "";
    await call("DELETE", `profiles/${id}`);
    throw error;
  }
  $("#clone-form").reset();
  setSample(null);
  await listProfiles(id);
}

async function listProfiles(chosen) {
  const entries = (await loadVoices(chosen)).map(({ id, name, voice_type: kind, language }) =>
    entry(
      [line(name), line(`${languageName(language)}, ${kind}`, "quiet")],
      button("Preview", name, () => previewVoice(id)),
      button("Delete", name, async () => {
        if (!confirm(`Delete ${name} and its samples? What it has said stays in History.`)) return;
        await call("DELETE", `profiles/${id}`);
        await listProfiles();
      }),
    ),
  );
  refill($("#profiles"), entries);
}

async function listLanguages() {
  if ($("#clone-language").length) return;
  const { language } = (await call("GET", "openapi.json")).components.schemas.ProfileIn.properties;
  const options = language.anyOf[0].enum.map(
    (code) => new Option(languageName(code), code, code === "en", code === "en"),
  );
  $("#clone-language").replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
}

export const voices = {
  show: () => Promise.all([listProfiles(), listLanguages()]),

  setUp() {
    onSubmit("#clone-form", clone);
    onClick("#record", () => (recording ? endRecording() : record()));
    $("#sample-file").addEventListener("change", ({ target }) => setSample(target.files[0]));
  },
};
