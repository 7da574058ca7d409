// The harness's tree of agents, where the gateway has its folder.

import { call, signedIn } from "./api.js";
import { $, el, plain, redraw } from "./dom.js";

const POLL_MS = 1000;
const MARKS = { working: "▶", waiting: "◔", done: "✓", stalled: "✕" };
let agents = [];
let timer = null;

export function askerOf(requestId) {
  const asked = (each) => each.audit?.request_id === requestId && each.audit.risk === "motion";
  return agents.find((agent) => agent.calls.some(asked))?.label;
}

export async function start() {
  clearTimeout(timer);
  try {
    ({ agents } = await call("/v1/operator/trace"));
    $("agents").hidden = false;
    redraw($("tree"), agents, () => (agents.length ? agents.map(row) : el("li", { class: "soft" }, "None yet.")));
  } catch (error) {
    if (error.code === "not_found") return;
  }
  if (signedIn()) timer = setTimeout(start, POLL_MS);
}

function row(agent) {
  const tokens = (agent.input_tokens + agent.output_tokens).toLocaleString("en");
  const item = el("li", {},
    el("div", {}, plain(agent.label || agent.id)),
    el("div", { class: agent.state === "stalled" ? "bad" : "" }, `${MARKS[agent.state]} ${agent.state}: ${plain(agent.doing)}`),
    el("div", { class: "soft" }, `${agent.tool_calls} calls · ${agent.errors} errors · ${tokens} tokens`));
  item.style.marginLeft = `${Math.min(agent.depth, 6) * 18}px`;
  return item;
}
