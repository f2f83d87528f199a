// Every request goes through fetch, since an EventSource or a link cannot send the API key.

import { $ } from "./dom.js";

const KEY = "voicebox-api-key";
const UNREACHABLE = "The server does not answer. Check that it is running, then try again.";
let asking = null;

function askForKey(wasWrong) {
  $("#key-hint").textContent = wasWrong
    ? "That key was not accepted. Try again."
    : "It is the value of --api-key or VOICEBOX_API_KEY. This tab keeps it until it is closed.";
  asking ??= new Promise((resolve, reject) => {
    const dialog = $("#key-dialog");
    dialog.returnValue = $("#key").value = "";
    dialog.onclose = () => {
      asking = null;
      if (!dialog.returnValue) return reject(new Error("Reload the page to give the API key."));
      // A header holds bytes, and the server reads them as UTF-8.
      const bytes = new TextEncoder().encode($("#key").value.trim());
      resolve(sessionStorage.setItem(KEY, String.fromCharCode(...bytes)));
    };
    dialog.showModal();
  });
  return asking;
}

export async function request(method, path, body, signal) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { "X-API-Key": key } : {};
  const content = body === undefined || body instanceof FormData ? body : JSON.stringify(body);
  const response = await fetch(path, { method, headers, signal, body: content }).catch(lost);
  if (response.status === 401) {
    if (key === sessionStorage.getItem(KEY)) await askForKey(Boolean(key));
    return request(method, path, body, signal);
  }
  if (!response.ok) throw new Error(await reasonFor(response));
  return response;
}

export const call = async (...parts) => (await request(...parts)).json();

/** The JSON of each server-sent event. */
export async function* events(...parts) {
  const reader = (await request(...parts)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch(lost);
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

function lost(error) {
  throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
}

async function reasonFor(response) {
  const { detail, error } = await response.json().catch(() => ({}));
  if (Array.isArray(detail)) return detail.map((f) => `${f.loc.at(-1)}: ${f.msg}`).join("; ");
  return detail ?? error?.message ?? `The server answered ${response.status}. Its log says why.`;
}
