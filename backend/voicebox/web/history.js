import { call } from "./api.js";
import { $, button, clock, entry, guarded, line, onClick, refill } from "./dom.js";
import { playStored } from "./reader.js";

const PAGE = 8;
const SHOWN_LETTERS = 140;
const POLL_MS = 1500;
let wanted = PAGE;
let latest = 0;
let timer;

async function list() {
  clearTimeout(timer);
  const asked = ++latest;
  const items = [];
  let total = Infinity;
  while (items.length < Math.min(wanted, total)) {
    const limit = Math.min(100, wanted - items.length);
    const query = new URLSearchParams({ search: $("#search").value, limit, offset: items.length });
    const page = await call("GET", `history?${query}`);
    items.push(...page.items);
    total = page.total;
  }
  if (asked !== latest) return;
  refill($("#generations"), items.map(entryFor));
  $("#more").hidden = items.length >= total;
  const isBusy = items.some(({ status }) => !["completed", "failed"].includes(status));
  if (isBusy && $("#generations").checkVisibility()) timer = setTimeout(guarded(list), POLL_MS);
}

function entryFor(item) {
  const { id, text, status } = item;
  const opening = text.length > SHOWN_LETTERS ? `${text.slice(0, SHOWN_LETTERS).toWellFormed()}…` : text;
  const when = new Date(`${item.created_at}Z`).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const state = { completed: clock(item.duration), failed: "failed" }[status] ?? "being made";
  const act = (method, path) => () => call(method, path).then(list);
  return entry(
    [
      line(opening),
      line(`${item.profile_name} · ${state} · ${when}`, "quiet"),
      status === "failed" && line(item.error, "wrong"),
    ],
    item.audio_path && button("Play", opening, () => playStored(item)),
    status === "failed" && button("Retry", opening, act("POST", `generate/${id}/retry`)),
    button("Delete", opening, () => confirm("Delete it and its audio?") && act("DELETE", `history/${id}`)()),
  );
}

export const history = {
  show: list,

  setUp() {
    $("#search").addEventListener("input", guarded(() => {
      wanted = PAGE;
      return list();
    }));
    onClick("#more", () => {
      wanted += 3 * PAGE;
      return list();
    });
  },
};
