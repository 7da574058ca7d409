// The audit's feed and its verdict.

import { call, signedIn } from "./api.js";
import { $, el, plain, say } from "./dom.js";

const MAX_ROWS = 300;
const VERDICT_MS = 5000;
const GATEWAYS_OWN = ["intent", "outcome", "session_end"]; // their `who` is whose request it was
let head = 0;
let newest = null; // the last record that the feed has considered
let older = null;
let busy = false;
let generation = 0; // of the filters
let verdictAt = -Infinity;

export function notice(seq, regained) {
  head = seq;
  if (regained) restart();
  catchUp();
  if (performance.now() - verdictAt > VERDICT_MS) showVerdict();
}

function restart() {
  generation++;
  newest = null;
}

function page(query) {
  const filters = { show: $("show").value, find: $("find").value };
  return call(`/v1/operator/audit?${new URLSearchParams({ ...filters, ...query })}`);
}

async function catchUp() {
  if (busy || newest === head || !signedIn()) return;
  const [mine, upTo, first] = [generation, head, newest === null];
  busy = true;
  try {
    const found = await page({ before: upTo + 1, after: newest ?? 0 });
    if (mine !== generation) return;
    // More than a page has come: start again from here, so that no gap is hidden.
    if (first || found.older) {
      $("feed").replaceChildren();
      setOlder(found.older);
    }
    $("feed").prepend(...found.records.map(row));
    while ($("feed").children.length > MAX_ROWS && found.records.length) {
      $("feed").lastChild.remove();
      setOlder(Number($("feed").lastChild.dataset.seq));
    }
    newest = upTo;
  } catch {
    // The next state from the gateway tries again.
  } finally {
    setTimeout(() => (busy = false), 200);
  }
}

function setOlder(before) {
  older = before;
  $("older").hidden = !before;
  say($("older"), `Look before record ${before}`);
}

async function showOlder() {
  const [mine, from] = [generation, older];
  const found = await page({ before: from }).catch(() => null);
  if (!found || mine !== generation || from !== older) return;
  $("feed").append(...found.records.map(row));
  setOlder(found.older);
}

async function showVerdict() {
  verdictAt = Infinity;
  try {
    const { records, problem } = await call("/v1/operator/verdict", { signal: null });
    if (problem) say($("verdict"), `✕ Chain BROKEN: ${problem}`, "bad");
    else say($("verdict"), `✓ Chain verified to record ${records.toLocaleString("en")}`, "good");
  } catch {
    say($("verdict"), "Chain not verified", "soft");
  }
  verdictAt = performance.now();
}

function what(record) {
  const { event, tool, decision, detail } = record;
  const kind = record.risk === "plan" ? " (dry run)" : "";
  const arms = record.arms?.length ? ` on ${record.arms.join(" and ")}` : "";
  const reason = record.arguments?.reason;
  const text = {
    call: `${tool}${arms}${kind}${record.code ? ` refused, ${record.code}` : ""}`,
    approval: "approved",
    denial: "denied",
    intent: record.goal ? `step ${record.step + 1} about to be sent` : "session about to open",
    outcome: decision,
    stop: "STOP",
    reset: `reset ${record.stop_id}`,
    session_end: "session ended",
    sign_in: "signed in",
    summary: record.counts?.map((each) => `${each.count} × ${each.what}`).join(", "),
  }[event];
  return `${text ?? event}${detail ? `: ${detail}` : reason ? `, saying “${reason}”` : ""}`;
}

function row(record) {
  const bad = record.event === "stop" || ["refused", "failed"].includes(record.decision);
  const time = new Date(record.time);
  return el("li", { "data-seq": record.seq },
    el("time", { title: `Record ${record.seq}, ${time.toLocaleString("en-GB")}` }, time.toLocaleTimeString("en-GB")),
    el("span", { class: "soft" }, plain((!GATEWAYS_OWN.includes(record.event) && record.who) || "gateway")),
    el("span", { class: bad ? "bad" : "" }, plain(what(record))),
    record.request_id && el("button", { class: "link", onclick: () => tell(record) }, plain(record.request_id)));
}

// One request, from its call to its outcome.
async function tell(record) {
  $("find").value = `${record.request_id} `;
  generation++;
  const [mine, upTo] = [generation, head];
  busy = true;
  // No further than the head that it has been told of, or the next pull would repeat the rest.
  const found = await page({ before: Math.min(record.seq + 500, upTo + 1) }).catch(() => null);
  busy = false;
  if (!found || mine !== generation) return;
  $("feed").replaceChildren(...found.records.map(row));
  setOlder(found.older);
  newest = upTo;
}

$("show").addEventListener("change", restart);
$("find").addEventListener("input", restart);
$("older").addEventListener("click", showOlder);
