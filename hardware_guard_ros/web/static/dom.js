// Elements are only ever made here, and strings only ever become text.

export const $ = (id) => document.getElementById(id);

export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

// A live region is read aloud at each write, so only a change is written.
export function say(element, text, tone = "") {
  if (element.textContent !== text) element.textContent = text;
  element.className = tone;
}

// Rebuilds an element only when what it shows has changed, which keeps focus and presses intact.
const shown = new WeakMap();
export function redraw(element, key, build) {
  const text = JSON.stringify(key);
  if (shown.get(element) === text) return;
  shown.set(element, text);
  element.replaceChildren(...[build()].flat().filter(Boolean));
}

// Someone else's text, with the characters that would hide or reorder it spelt out.
export const plain = (text) =>
  String(text).replace(/[\p{Cc}\p{Cf}]/gu, (c) => (c === "\n" ? " " : `\\u{${c.codePointAt(0).toString(16)}}`));

export function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const length = (m) => (m < 0.1 ? `${(m * 1000).toFixed(0)} mm` : `${(m * 100).toFixed(0)} cm`);
