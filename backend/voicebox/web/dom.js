// Elements are made here from strings and never from markup, so a user's text stays text.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const line = (text, className = "") => element("p", { className, dir: "auto" }, text);

export function button(label, subject, action) {
  const made = element("button", { type: "button", ariaLabel: `${label}: ${subject}` }, label);
  made.addEventListener("click", guarded(action, made));
  return made;
}

export const entry = (lines, ...buttons) =>
  element(
    "li",
    {},
    element("div", { className: "wide" }, ...lines),
    element("div", { className: "row" }, ...buttons),
  );

/** Replaces a list's entries, and keeps the keyboard's place in it. */
export function refill(list, entries) {
  const place = [...list.children].findIndex((child) => child.contains(document.activeElement));
  list.replaceChildren(...entries);
  entries[Math.min(place, entries.length - 1)]?.querySelector("button")?.focus();
}

export function showProblem(text) {
  $("#problem").hidden = !text;
  $("#problem p").textContent = text;
}

/** A handler that shows its failure. With a `control`, it ignores presses until it is done. */
export function guarded(action, control) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (control?.ariaDisabled) return;
    if (control) {
      // Not `disabled`, which would drop the keyboard's focus.
      control.ariaDisabled = "true";
      showProblem("");
    }
    try {
      await action(event);
    } catch (error) {
      if (error.name !== "AbortError") showProblem(error.message);
    } finally {
      if (control) control.ariaDisabled = null;
    }
  };
}

export const onClick = (selector, action) =>
  $(selector).addEventListener("click", guarded(action, $(selector)));

export const onSubmit = (selector, action) =>
  $(selector).addEventListener("submit", guarded(action, $(`${selector} .primary`)));

export function clock(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const languageName = (code) => new Intl.DisplayNames("en", { type: "language" }).of(code);
