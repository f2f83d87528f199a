import { $, guarded, showProblem } from "./dom.js";
import { history } from "./history.js";
import { models } from "./models.js";
import { setUpReader } from "./reader.js";
import { speak } from "./speak.js";
import { voices } from "./voices.js";

const VIEWS = { speak, voices, history, models };

function showView() {
  const name = Object.keys(VIEWS).find((each) => `#${each}` === location.hash) ?? "speak";
  for (const each of Object.keys(VIEWS)) {
    $(`[data-view="${each}"]`).hidden = each !== name;
    $(`nav [href="#${each}"]`).ariaCurrent = each === name ? "page" : null;
  }
  showProblem("");
  return VIEWS[name].show();
}

for (const view of Object.values(VIEWS)) view.setUp?.();
setUpReader();
$("#problem button").addEventListener("click", () => showProblem(""));
addEventListener("hashchange", guarded(showView));
guarded(showView)();
