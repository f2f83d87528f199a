import { call } from "./api.js";
import { $, button, element, entry, guarded, line, refill } from "./dom.js";

// Polled: a browser keeps only six streams open to one server.
const POLL_MS = 500;
let timer;

const megabytes = (count) => `${Math.round(count).toLocaleString()} MB`;

async function list() {
  const paths = ["health", "models/status", "tasks/active"];
  const [health, { models }, { downloads }] = await Promise.all(paths.map((path) => call("GET", path)));
  $("#device").textContent = health.gpu_type ?? (health.device ? "The processor" : "None yet");
  $("#device-reason").textContent = `${health.device_reason}.`;
  const taskOf = ({ model_name }) => downloads.find((task) => task.model_name === model_name);
  const entries = models.map((model) => entryFor(model, taskOf(model)));
  const shown = [...$("#model-list").children];
  const shapes = (some) => some.map((each) => each.querySelector("button").ariaLabel).join();
  if (shapes(shown) === shapes(entries)) {
    // The buttons stay, or one could be replaced between a press and its release.
    shown.forEach((each, n) => each.firstChild.replaceWith(entries[n].firstChild));
  } else {
    refill($("#model-list"), entries);
  }
  clearTimeout(timer);
  const isBusy = !health.device || models.some((model) => model.downloading);
  if (isBusy && $("#model-list").checkVisibility()) timer = setTimeout(guarded(list), POLL_MS);
}

function entryFor(model, task) {
  const { model_name, display_name: name } = model;
  const act = (method, path, body) => () => call(method, path, body).then(list);
  const lines = [line(name), model.notice && line(model.notice, "quiet")];
  if (model.downloading) {
    const { progress = 0, current = 0, total = 0 } = task ?? {};
    const bar = element("progress", { max: 100, value: progress, ariaLabel: `Downloading ${name}` });
    const amount = line(`${megabytes(current / 2 ** 20)} of ${megabytes(total / 2 ** 20)}`, "quiet");
    const cancel = act("POST", "models/download/cancel", { model_name });
    return entry([...lines, bar, amount], button("Cancel", name, cancel));
  }
  if (model.downloaded) {
    const state = line(`${megabytes(model.size_mb)}${model.loaded ? ", loaded" : ""}`, "quiet");
    const remove = act("DELETE", `models/${model_name}`);
    return entry([...lines, state], button("Delete", name, () => confirm(`Delete ${name}?`) && remove()));
  }
  const download = act("POST", "models/download", { model_name });
  return entry([...lines, task?.error && line(task.error, "wrong")], button("Download", name, download));
}

export const models = { show: list };
