// The 3D picture's data, its controls, and when it is drawn.

import { call } from "./api.js";
import { $, say } from "./dom.js";
import { Scene } from "./scene.js";
import { Solids } from "./solids.js";
import { Camera, distance } from "./space.js";

const LONGEST_PLAY_S = 6;
const FRAME_MS = 33;
const camera = new Camera();
const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
// Off the page and copied onto it: without a GPU, Chromium crops a WebGL canvas that is scrolled.
const easel = document.createElement("canvas");
let solids = Solids.on(easel);
let scene = null;
let loading = false;
let robot = null;
let wanted = null; // the request that awaits an answer
let plan = null;
let timeS = 0;
let playing = false;
let due = false;

export function forget() {
  scene = robot = wanted = plan = null;
}

// How far the farthest tool goes, once that request is in the picture; else null.
export const travelOf = (id) => (scene && plan?.id === id ? plan.travel : null);

export const step = () => (plan ? plan.starts.findLastIndex((start) => start <= timeS) : -1);

export function showRobot(latest) {
  const pose = (each) => JSON.stringify([each?.joints, each?.holding, each?.stale]);
  const changed = pose(latest) !== pose(robot);
  robot = latest;
  const hint = solids ? "Drag to turn" : "This browser has no WebGL, so only paths are drawn.";
  const stale = robot.stale.length > 0;
  say($("stage-note"), stale ? `No fresh state from ${robot.stale.join(" and ")}` : hint, stale ? "bad" : "");
  if (!scene) load("/v1/operator/scene", (cell) => (scene = new Scene(cell, solids)));
  if (changed) draw();
}

export function showPlan(id, open) {
  const changed = id !== wanted || (plan && !open.includes(plan.id));
  wanted = id;
  if (plan && (id ? plan.id !== id : !open.includes(plan.id))) plan = null;
  if (id && !plan) {
    load(`/v1/operator/requests/${id}/preview`, (found) => {
      if (id !== wanted) return;
      const path = (arm) => found.frames.map((frame) => frame.tools[arm]);
      const travel = (points) => points.slice(1).reduce((sum, point, i) => sum + distance(point, points[i]), 0);
      plan = { ...found, id, travel: Math.max(...Object.keys(found.frames[0].tools).map(path).map(travel)) };
      [timeS, playing] = [0, !calm];
    });
  }
  if (changed) draw();
}

async function load(path, take) {
  if (loading) return;
  loading = true;
  try {
    take(await call(path));
    if (scene && robot) Object.assign(camera, scene.bounds([robot, ...(plan?.frames ?? [])]));
    draw();
  } catch {
    // The next state from the gateway tries again.
  } finally {
    loading = false;
  }
}

function draw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    paint();
  });
}

function paint() {
  const previewing = Boolean(plan && wanted);
  for (const id of ["play", "scrub", "to-closest"]) $(id).disabled = !previewing;
  $("legend").hidden = !plan;
  say($("play"), playing && previewing ? "Pause" : "Play");
  say($("scrub-time"), previewing ? `${timeS.toFixed(1)} / ${plan.duration_s.toFixed(1)} s` : "");
  $("scrub").value = previewing ? (1000 * timeS) / plan.duration_s : 0;
  const { clientWidth: width, clientHeight: height } = $("stage");
  if (!scene || !robot || !width) return;
  const ratio = Math.min(devicePixelRatio, 2);
  for (const canvas of [easel, $("marks")]) {
    const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  }
  const view = camera.view(width, height);
  solids?.draw(view, scene.layers(robot, plan, previewing ? timeS : null));
  const pen = $("marks").getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.drawImage(easel, 0, 0, width, height);
  scene.mark(pen, view.project, robot, plan, height > 200);
}

function seek(to) {
  [timeS, playing] = [to, false];
  draw();
}

// It plays once, a long plan faster, and rests at the end.
setInterval(() => {
  if (!playing || !plan || !wanted) return;
  timeS = Math.min(timeS + (FRAME_MS / 1000) * Math.max(1, plan.duration_s / LONGEST_PLAY_S), plan.duration_s);
  playing = timeS < plan.duration_s;
  draw();
}, FRAME_MS);

$("play").addEventListener("click", () => {
  [timeS, playing] = [timeS < plan.duration_s ? timeS : 0, !playing];
  draw();
});
$("scrub").addEventListener("input", ({ target }) => seek((target.value / 1000) * plan.duration_s));
$("to-closest").addEventListener("click", () => plan.closest && seek(plan.closest.time_s));

const marks = $("marks");
let dragged = null;
marks.addEventListener("pointerdown", (event) => {
  marks.setPointerCapture(event.pointerId);
  dragged = event;
});
marks.addEventListener("pointermove", (event) => {
  if (!marks.hasPointerCapture(event.pointerId)) return;
  camera.turn((dragged.clientX - event.clientX) * 0.008, (event.clientY - dragged.clientY) * 0.008);
  dragged = event;
  draw();
});
marks.addEventListener("wheel", (event) => {
  if (document.activeElement !== marks) return; // until it is chosen, the wheel scrolls the page
  event.preventDefault();
  camera.closer(Math.exp(-event.deltaY / 600));
  draw();
}, { passive: false });
marks.addEventListener("keydown", (event) => {
  const turn = { ArrowLeft: [0.15, 0], ArrowRight: [-0.15, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
  const zoom = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 }[event.key];
  if (!turn && !zoom) return;
  event.preventDefault();
  turn ? camera.turn(...turn) : camera.closer(zoom);
  draw();
});
// A phone takes the context away from a page that it puts to sleep.
easel.addEventListener("webglcontextlost", (event) => event.preventDefault());
easel.addEventListener("webglcontextrestored", () => {
  [solids, scene] = [Solids.on(easel), null];
});
new ResizeObserver(draw).observe($("stage"));
