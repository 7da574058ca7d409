// A button that answers only a press which began after the person could have read what it is for.

import { el } from "./dom.js";

const ARMING_MS = 1000;

export function deliberate(label, act, attributes = {}) {
  const button = el("button", { type: "button", disabled: "", ...attributes }, label);
  let arming = null;
  let held = false; // a key was already down when it came here
  let pressed = false;

  button.addEventListener("pointerdown", () => (pressed = !button.disabled));
  button.addEventListener("keydown", (event) => {
    held = event.repeat;
    if (held && event.key !== "Tab") event.preventDefault();
  });
  button.addEventListener("keyup", () => setTimeout(() => (held = false)));
  button.addEventListener("click", (event) => {
    // A click with no pointer is the keyboard's, or a screen reader's.
    if (event.detail === 0 ? !held : pressed) act();
    pressed = false;
  });

  function allow(allowed) {
    if (allowed && arming === null) {
      arming = setTimeout(() => (button.disabled = false), ARMING_MS);
    } else if (!allowed) {
      clearTimeout(arming);
      [arming, pressed, button.disabled] = [null, false, true];
    }
  }
  return { button, allow };
}
