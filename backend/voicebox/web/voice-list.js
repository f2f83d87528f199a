// The voices to choose from: the user's profiles, and the presets.

import { call, request } from "./api.js";
import { $, element, languageName } from "./dom.js";
import { pauseReading } from "./reader.js";

const CHOICE = "voicebox-voice";
const USUAL = "af_heart";
const GREETINGS = {
  en: "Hello. This is how I sound.",
  es: "Hola. Así suena mi voz.",
  fr: "Bonjour. Voici ma voix.",
  hi: "नमस्ते। यह मेरी आवाज़ है।",
  it: "Ciao. Questa è la mia voce.",
  ja: "こんにちは。これが私の声です。",
  pt: "Olá. Esta é a minha voz.",
  zh: "你好，这是我的声音。",
};
const preview = new Audio();
let profiles = [];
let presets = [];

export async function loadVoices(chosen = localStorage.getItem(CHOICE)) {
  const [own, { voices }] = await Promise.all([call("GET", "profiles"), call("GET", "v1/audio/voices")]);
  profiles = own.filter((profile) => profile.voice_type !== "import");
  // Choosing a voice should not start a download of gigabytes. Those are under Models.
  presets = voices.filter((voice) => voice.downloaded || voice.engine === "kokoro");
  const groups = Map.groupBy([...profiles, ...presets], (voice) =>
    voice.engine ? `${languageName(voice.language)} (${voice.engine})` : "Your voices",
  );
  const options = (members) => members.map(({ name, id }) => new Option(name, id));
  $("#voice").replaceChildren(
    ...[...groups].map(([label, members]) => element("optgroup", { label }, ...options(members))),
  );
  $("#voice").value = chosen;
  if (!$("#voice").value) $("#voice").value = USUAL;
  rememberVoice();
  return profiles;
}

export const rememberVoice = () => localStorage.setItem(CHOICE, $("#voice").value);

/** The history is kept by profile, so a preset gets one at its first use. */
export async function profileFor(voiceId) {
  const preset = presets.find(({ id }) => id === voiceId);
  if (!preset) return voiceId;
  const all = await call("GET", "profiles");
  const made = all.find((each) => each.preset_voice_id === voiceId && !each.effects_chain?.length);
  if (made) return made.id;
  let name = preset.name;
  for (let n = 2; all.some((each) => each.name === name); n++) name = `${preset.name} ${n}`;
  const fields = { voice_type: "preset", preset_engine: preset.engine, preset_voice_id: voiceId };
  return (await call("POST", "profiles", { name, ...fields })).id;
}

export async function previewVoice(voiceId) {
  const { language, name } = [...profiles, ...presets].find(({ id }) => id === voiceId);
  const fields = { voice: voiceId, input: GREETINGS[language] ?? name, response_format: "wav" };
  const speech = await (await request("POST", "v1/audio/speech", fields)).blob();
  pauseReading();
  URL.revokeObjectURL(preview.src);
  preview.src = URL.createObjectURL(speech);
  await preview.play();
}
