// The state at a glance, the health list, and the controls for session, motion and reset.

import { call, explain } from "./api.js";
import { deliberate } from "./deliberate.js";
import { $, clock, el, plain, redraw, say } from "./dom.js";

const INPUTS = { clear: "clear", pressed: "PRESSED", listening: "being checked", absent: "NOT HEARD" };
let resetting = null; // the stop whose reset awaits its second press
let note = "";

function banner(state, title, detail) {
  $("state").dataset.state = state;
  say($("state-title"), title);
  say($("state-detail"), detail);
}

export const showSignedOut = () => banner("unknown", "Hardware Guard", "Sign in to see the arms' state.");

export function showLost() {
  banner("lost", "Connection lost", "The arms' state is unknown. Reconnecting…");
  resetting = null;
  redraw($("controls"), "lost", () => el("p", { class: "soft" }, "Not connected."));
}

export function show(status) {
  const { stop, session } = status;
  if (stop && !stop.confirmed) {
    banner("alarm", "Standstill NOT confirmed", "Stopped. If anything moves, use the hardwired stop.");
  } else if (stop) {
    const blocked = stop.reset_blockers.length ? ` No reset while ${stop.reset_blockers.join(" and ")}.` : "";
    banner("stopped", "Stopped: standstill confirmed", `Cause: ${stop.cause}.${blocked}`);
  } else if (session) {
    const moving = status.requests.some((request) => request.state === "running");
    const detail = `${session.agent} has ${session.arms.join(" and ")} · ends in ${clock(session.remaining_s)}`;
    banner("live", moving ? "Live: MOVING" : "Live", detail);
  } else {
    banner("idle", "Read-only", status.allow_live ? "No session: agents can only read and plan." : "Live mode is off.");
  }
  showControls(status);
  showHealth(status);
}

async function act(path, body) {
  try {
    note = "";
    await call(path, { body });
  } catch (error) {
    note = explain(error);
  }
  resetting = null;
}

function showControls({ stop, session, requests }) {
  const running = requests.filter((request) => request.state === "running");
  if (resetting !== stop?.stop_id || stop?.reset_blockers.length) resetting = null;
  const key = [stop, session?.session_id, running.map((request) => request.request_id), resetting, note];
  redraw($("controls"), key, () => [
    ...(stop ? stopPanel(stop) : sessionPanel(session, running)),
    note && el("p", { class: "bad", role: "alert" }, note),
  ]);
  $("controls").querySelectorAll("progress").forEach((bar, i) => (bar.value = running[i].progress ?? 0));
  $("controls").querySelector("[autofocus]")?.focus();
  $("controls").querySelector("[autofocus]")?.removeAttribute("autofocus");
}

function sessionPanel(session, running) {
  const end = () => act("/v1/tools/hardware_guard_close", {});
  return [
    el("div", { class: "row" },
      el("h2", {}, session ? `${session.agent}'s session` : "No session"),
      session && el("button", { onclick: end }, "End session")),
    ...running.flatMap(({ request_id, summary }) => [
      el("div", { class: "row" },
        el("span", {}, summary),
        el("button", { onclick: () => act("/v1/tools/cancel", { request_id }) }, "Cancel motion")),
      el("progress", { "aria-label": "Progress" }),
    ]),
  ];
}

function stopPanel(stop) {
  const reset = deliberate("Yes, reset", () => act("/v1/operator/reset", { stop_id: stop.stop_id }));
  reset.allow(true);
  return [
    el("h2", {}, "Why it stopped"),
    el("ul", {}, stop.causes.map((cause) => el("li", {}, `· ${cause}`))),
    ...Object.entries(stop.reasons).map(([who, text]) => words(`${who}'s own words`, text)),
    ...stop.reset_blockers.map((blocker) => el("p", { class: "bad" }, `✕ No reset while ${blocker}.`)),
    resetting && el("p", {}, `Reset ${stop.stop_id}? No session opens, and nothing resumes.`),
    resetting
      ? el("div", { class: "answers" },
          el("button", { autofocus: "", onclick: () => (resetting = null) }, "Keep stopped"), reset.button)
      : el("button", { disabled: stop.reset_blockers.length > 0 && "", onclick: () => (resetting = stop.stop_id) },
          `Reset ${stop.stop_id}…`),
  ];
}

export const words = (whose, text) =>
  el("figure", { class: "words" }, el("figcaption", {}, whose), el("blockquote", { tabindex: 0 }, plain(text)));

function showHealth(status) {
  const rows = [
    ...Object.entries(status.stop_inputs).map(([topic, is]) => [is === "clear", `Stop input ${topic}`, INPUTS[is]]),
    ...Object.entries(status.arms).map(([name, arm]) => [arm.ready, `Arm ${name}`, arm.problem ?? "ready"]),
    ...Object.entries(status.controllers).map(([action, there]) => [there, action, there ? "connected" : "MISSING"]),
    [status.sentinel_pids.length > 0, "Sentinel", status.sentinel_pids.length ? "heard" : "NOT HEARD"],
    [!status.audit.problem, "Audit", status.audit.problem ?? "recording"],
  ];
  if (status.audit.unshipped !== null) rows.push([false, "Audit store", `FAILING, with ${status.audit.unshipped} unshipped`]);
  redraw($("checks"), rows, () =>
    rows.map(([ok, name, text]) =>
      el("li", { class: ok ? "" : "bad" },
        el("span", { class: ok ? "good" : "", "aria-hidden": "true" }, ok ? "✓" : "✕"),
        el("span", {}, name),
        el("span", { class: ok ? "soft" : "" }, text))));
}
