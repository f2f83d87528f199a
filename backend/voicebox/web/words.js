// The text that is being said, with its current word marked.

import { $ } from "./dom.js";

// A book is shown a page at a time.
const PAGE = 4000;

export class Words {
  timings = [];
  #letters;
  #shown = null;

  constructor(text) {
    this.#letters = [...text]; // Timings count code points.
  }

  show(seconds, hasEnded) {
    const word = hasEnded ? undefined : this.timings.findLast((each) => each.start <= seconds);
    if (word === this.#shown) return;
    const start = word?.char_start ?? 0;
    const end = word?.char_end ?? 0;
    const page = start - (start % PAGE);
    const edges = [Math.max(0, page - PAGE / 4), start, end, Math.max(end, page + 1.25 * PAGE)];
    const box = $("#words");
    [...box.children].forEach((part, n) => {
      part.textContent = this.#letters.slice(edges[n], edges[n + 1]).join("");
    });
    box.scrollTop = $("#words mark").offsetTop - box.clientHeight / 3;
    this.#shown = word;
  }
}
