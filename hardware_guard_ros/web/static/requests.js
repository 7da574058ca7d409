// One request at a time. A newer one waits in the queue, and never takes the place of the one shown.

import { askerOf } from "./agents.js";
import { call, explain } from "./api.js";
import { deliberate } from "./deliberate.js";
import { $, clock, el, length, plain, redraw, say } from "./dom.js";
import * as picture from "./picture.js";
import { words } from "./status.js";

const OUTCOMES = { expired: "lapsed", denied: "was denied", cancelled: "was cancelled" };
let card = null;
let chosen = null;
let previous = null; // the request that was shown last, until its outcome has been told

// Nothing is approved unread: its headline must be on screen, and not under the banner.
const onScreen = new WeakSet();
const watcher = new IntersectionObserver(
  (entries) => entries.forEach((each) => onScreen[each.isIntersecting ? "add" : "delete"](each.target)),
  { rootMargin: "-80px 0px -80px 0px" },
);
$("waiting").addEventListener("click", () => scrollTo(0, 0));

async function tellOutcome() {
  const body = { request_id: previous, timeout_s: 0 };
  previous = null;
  const ended = await call("/v1/tools/wait_for_result", { body }).catch(() => null);
  const by = ended?.approved_by ? `, approved by ${ended.approved_by},` : "";
  const text = ended ? `The previous request${by} ${OUTCOMES[ended.state] ?? ended.state}: ${plain(ended.detail)}` : "";
  say($("answered"), text, ended?.state === "failed" ? "bad" : "soft");
}

export function disarm() {
  $("waiting").hidden = true;
  card?.allow(false);
}

export function show(waiting, status) {
  const request = waiting.find((each) => each.request_id === chosen) ?? waiting[0];
  if (card && !waiting.some((each) => each.request_id === card.id)) previous = card.id;
  if (previous && !status.requests.some((each) => each.request_id === previous)) tellOutcome();
  chosen = request?.request_id;
  redraw($("request"), chosen ?? null, () => {
    if (request && !card) say($("answered"), "");
    card = request ? makeCard(request) : null;
    return card?.parts ?? el("p", { class: "empty" }, "No request is waiting.");
  });
  card?.update(request);
  $("waiting").hidden = !card || card.inView();
  say($("waiting"), `${waiting.length} waiting`, "primary");
  // A motion stays in the picture for as long as it runs.
  picture.showPlan(request?.plan ? chosen : null, status.requests.map((each) => each.request_id));
  const others = waiting.filter((each) => each !== request);
  redraw($("queue"), others.map((each) => each.request_id), () => [
    others.length > 0 && el("span", {}, "Also waiting:"),
    ...others.map((each) =>
      el("button", { class: "link", onclick: () => (chosen = each.request_id) }, `${each.agent}: ${each.tool}`)),
  ]);
}

function makeCard(request) {
  const { request_id: id, plan } = request;
  const answer = (verb) => async () => {
    self.answered = true;
    self.allow(false);
    try {
      await call(`/v1/operator/requests/${id}/${verb}`, { body: { digest: request.digest } });
    } catch (error) {
      say($("answered"), explain(error), "bad");
      setTimeout(() => (self.answered = false), 1000);
    }
  };
  const approve = deliberate("Approve", answer("approve"), { class: "primary" });
  const deny = deliberate("Deny", answer("deny"));
  const [asker, lapse] = [el("span", { class: "soft" }), el("span", { class: "lapse" })];
  const boxes = request.checklist.map(() => el("input", { type: "checkbox" }));
  const headline = el("h2", {}, request.summary);
  watcher.disconnect();
  watcher.observe(headline);
  const farthest = el("dd", {}, "…");
  const steps = plan?.steps.length > 1 && plan.steps.map((step, i) =>
    el("li", {}, el("span", { class: "soft" }, i + 1), step.does, el("span", { class: "soft" }, `${step.duration_s.toFixed(1)} s`)));

  const self = {
    id,
    answered: false,
    parts: [
      el("div", { class: "row" }, asker, lapse),
      headline,
      el("div", { class: "body", tabindex: 0, role: "group", "aria-label": "What it would do" },
        request.warning && el("p", { class: "warning" }, `⚠ ${request.warning}`),
        plan && figures(plan, farthest),
        boxes.length > 0 && el("div", { class: "checklist" },
          request.checklist.map((item, i) => el("label", {}, boxes[i], item))),
        request.arguments && words("The agent's arguments", JSON.stringify(request.arguments)),
        request.agent_says && words("The agent's own words, unchecked", request.agent_says),
        plan?.closest && el("p", { class: "facts" }, `Closest: ${plan.closest.bodies.join(" and ")}.`),
        steps && el("ol", { class: "steps" }, steps),
        plan && facts(plan)),
      el("div", { class: "answers" }, deny.button, approve.button),
    ],
    inView: () => onScreen.has(headline),
    allow(allowed) {
      const understood = boxes.every((box) => box.checked) && (!plan || picture.travelOf(id) !== null);
      deny.allow(allowed);
      approve.allow(allowed && understood && self.inView());
    },
    update(latest) {
      const through = askerOf(id);
      say(asker, `${request.agent} asks${through ? `, for “${plain(through)}”` : ""}`, "soft");
      say(lapse, `lapses in ${clock(latest.expires_in_s)}`, latest.expires_in_s < 10 ? "lapse bad" : "lapse");
      if (plan && picture.travelOf(id) !== null) say(farthest, length(picture.travelOf(id)));
      if (steps) steps.forEach((step, i) => step.toggleAttribute("aria-current", i === picture.step()));
      self.allow(!self.answered);
    },
  };
  return self;
}

function figures(plan, farthest) {
  const figure = (name, value) => el("div", {}, el("dt", {}, name), value);
  return el("dl", { class: "figures" },
    figure("Takes", el("dd", {}, `${plan.duration_s.toFixed(1)} s`)),
    figure("Tool travel", farthest),
    figure("Top speed", el("dd", {}, `${(plan.max_tool_speed_m_s * 100).toFixed(0)} cm/s`)),
    figure("Closest", el("dd", {}, plan.closest ? length(plan.min_clearance_m) : "–")));
}

function facts(plan) {
  const degrees = (radians) => `${((radians * 180) / Math.PI).toFixed(0)}°`;
  const moving = Object.entries(plan.arms).filter(([, arm]) => arm.max_joint_travel > 0);
  return el("ul", { class: "facts" },
    moving.map(([name, arm]) =>
      el("li", {}, `Arm ${name}: a joint turns ${degrees(arm.max_joint_travel)}, at up to ${degrees(arm.max_joint_speed)}/s.`)),
    plan.notes.map((note) => el("li", {}, note)));
}
