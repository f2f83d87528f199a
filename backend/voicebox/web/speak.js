import { $, guarded, onClick, onSubmit } from "./dom.js";
import { speakAloud } from "./reader.js";
import { loadVoices, previewVoice, profileFor, rememberVoice } from "./voice-list.js";

const MAX_FILE_BYTES = 4_000_000;
const ENCODINGS = { "255,254": "utf-16le", "254,255": "utf-16be" };

async function readFile(file) {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${file.name} is too long. Split it into parts of up to a million characters.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    const encoding = ENCODINGS[bytes.slice(0, 2)] ?? "utf-8";
    $("#text").value = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it as that, or paste its words here.`);
  }
}

export const speak = {
  show: () => loadVoices(),

  setUp() {
    const text = $("#text");
    onSubmit("#speak-form", async () => {
      const profile_id = await profileFor($("#voice").value);
      await speakAloud({ profile_id, text: text.value, speed: Number($("#speed").value) });
    });
    onClick("#preview", () => previewVoice($("#voice").value));
    onClick("#open", () => $("#text-file").click());
    $("#voice").addEventListener("change", rememberVoice);
    $("#text-file").addEventListener("change", guarded(async ({ target }) => {
      const [file] = target.files;
      target.value = "";
      await readFile(file);
    }));
    text.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) text.form.requestSubmit();
    });
    // Anywhere on the page: the browser would otherwise leave it to show the file.
    for (const type of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(type, guarded(async (event) => {
        if (!text.checkVisibility() || !event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        text.classList.toggle("target", type === "dragover");
        if (type === "drop") await readFile(event.dataTransfer.files[0]);
      }));
    }
  },
};
