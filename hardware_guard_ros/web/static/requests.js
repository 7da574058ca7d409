// One request at a time. A newer one waits in the queue, and never takes the place of the one shown.

import { askerOf } from "./agents.js";
import { call, explain } from "./api.js";
import { deliberate } from "./deliberate.js";
import { $, clock, el, length, plain, redraw, say } from "./dom.js";
import * as picture from "./picture.js";
import { words } from "./status.js";

let card = null;
let chosen = null;

export function disarm() {
  card?.allow(false);
}

export function show(waiting, status) {
  const request = waiting.find((each) => each.request_id === chosen) ?? waiting[0];
  if (card && card.id !== request?.request_id && !card.answered && !waiting.some((each) => each.request_id === card.id)) {
    const why = card.expiresInS < 0.6 ? "lapsed" : status.stopped ? "was ended by the stop" : "was settled elsewhere";
    say($("answered"), `The last request ${why}.`, "soft");
  }
  chosen = request?.request_id;
  redraw($("request"), chosen ?? null, () => {
    if (request && !card) say($("answered"), "");
    card = request ? makeCard(request) : null;
    return card?.parts ?? el("p", { class: "empty" }, "No request is waiting.");
  });
  card?.update(request);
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
      say($("answered"), `${verb === "deny" ? "Denied" : "Approved"}: ${request.summary}`, "soft");
    } catch (error) {
      say($("answered"), explain(error), "bad");
      setTimeout(() => (self.answered = false), 1000);
    }
  };
  const approve = deliberate("Approve", answer("approve"), { class: "primary" });
  const deny = deliberate("Deny", answer("deny"));
  const [asker, lapse] = [el("span", { class: "soft" }), el("span", { class: "lapse" })];
  const boxes = request.checklist.map(() => el("input", { type: "checkbox" }));
  const farthest = el("dd", {}, "…");
  const steps = plan?.steps.length > 1 && plan.steps.map((step, i) =>
    el("li", {}, el("span", { class: "soft" }, i + 1), step.does, el("span", { class: "soft" }, `${step.duration_s.toFixed(1)} s`)));

  const self = {
    id,
    answered: false,
    parts: [
      el("div", { class: "row" }, asker, lapse),
      el("h2", {}, request.summary),
      el("div", { class: "body", tabindex: 0, role: "group", "aria-label": "What it would do" },
        request.warning && el("p", { class: "warning" }, `⚠ ${request.warning}`),
        plan && figures(plan, farthest),
        boxes.length > 0 && el("div", { class: "checklist" },
          request.checklist.map((item, i) => el("label", {}, boxes[i], item))),
        request.arguments && words("The agent's arguments", JSON.stringify(request.arguments)),
        request.agent_says && words("The agent's own words, unchecked", request.agent_says),
        steps && el("ol", { class: "steps" }, steps),
        plan && facts(plan)),
      el("div", { class: "answers" }, deny.button, approve.button),
    ],
    allow(allowed) {
      const understood = boxes.every((box) => box.checked) && (!plan || picture.travelOf(id) !== null);
      deny.allow(allowed);
      approve.allow(allowed && understood);
    },
    update(latest) {
      self.expiresInS = latest.expires_in_s;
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
    plan.closest && el("li", {}, `Closest: ${plan.closest.bodies.join(" and ")}.`),
    moving.map(([name, arm]) =>
      el("li", {}, `Arm ${name}: a joint turns ${degrees(arm.max_joint_travel)}, at up to ${degrees(arm.max_joint_speed)}/s.`)),
    plan.notes.map((note) => el("li", {}, note)));
}
