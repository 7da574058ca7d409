// The stop. It loads by itself, so that a fault in the rest of the page cannot take it along.

import { Refusal, call } from "./api.js";
import { $, say } from "./dom.js";

const QUICK_MS = 50;
const ANSWER_MS = 1000;
const result = $("stop-result");
const resting = result.textContent;
let presses = 0;
let pointerAt = -Infinity;

async function stop() {
  const press = ++presses;
  const show = (text, tone) => press === presses && say(result, text, tone);
  const unanswered = () => show("NO ANSWER. Use the hardwired stop.", "bad");
  const sent = call("/v1/stop", { body: {}, priority: "high", signal: null });
  // Not at once: a redraw would take the processor from the stop, which is mostly answered by then.
  const slow = setTimeout(() => show("Sending the stop…"), QUICK_MS);
  // The call goes on after this: a late stop is better than none.
  const late = setTimeout(unanswered, ANSWER_MS);
  try {
    await sent;
    show(`Stop got through at ${new Date().toLocaleTimeString("en-GB")}.`, "good");
    setTimeout(() => show(resting), 10000);
  } catch (error) {
    if (error instanceof Refusal) show("NOT STOPPED: sign in first. Use the hardwired stop.", "bad");
    else unanswered();
  } finally {
    [slow, late].forEach(clearTimeout);
  }
}

// On the way down, since a finger that slides off would make no click.
$("stop").addEventListener("pointerdown", (event) => {
  pointerAt = event.timeStamp;
  stop();
});
$("stop").addEventListener("click", (event) => {
  if (event.detail === 0 && event.timeStamp - pointerAt > 500) stop();
});
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop(), { capture: true });
