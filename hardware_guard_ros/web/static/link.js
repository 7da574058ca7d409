// Follows the gateway's event stream, and knows when what it has is no longer fresh.

import { send, signedIn } from "./api.js";

const SILENCE_MS = 700;
const RETRY_MS = 250;
// A browser gives one origin six connections. Two must stay free, for the stop above all.
const STREAMS = 4;

export function follow(onState, onLost) {
  let ended = false;
  let attempt = null;
  let silence = null;
  let earliest = Infinity; // the least seen of (our clock - the gateway's)

  function lose() {
    attempt?.abort();
    if (!ended) onLost();
  }

  function take(state) {
    const offset = performance.now() - state.robot.clock_s * 1000;
    earliest = Math.min(earliest + 0.2, offset); // the allowance is for clocks that drift
    const lateMs = offset - earliest;
    // What has waited in a buffer, while this page slept, is not news.
    if (lateMs > SILENCE_MS) throw new Error("behind");
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS - lateMs);
    onState(state);
  }

  async function read(query) {
    attempt = new AbortController();
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    const response = await send(`/v1/operator/events${query}`, { signal: attempt.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    const state = {};
    for (let chunk; !(chunk = await reader.read()).done; ) {
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop();
      for (const event of events) {
        const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s);
        state[name] = JSON.parse(data);
        if (name === "robot" && !ended) take({ ...state });
      }
    }
  }

  async function stream() {
    for (let slot = 0; slot < STREAMS; slot++) {
      const use = async (lock) => Boolean(lock) && (await read(""), true);
      if (await navigator.locks.request(`stream ${slot}`, { ifAvailable: true }, use)) return lose();
    }
    return read("?once");
  }

  (async () => {
    while (!ended && signedIn()) {
      try {
        await stream();
      } catch {
        lose();
        earliest = Infinity;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  })();

  return () => {
    ended = true;
    clearTimeout(silence);
    attempt?.abort();
  };
}
