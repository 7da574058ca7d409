// What the picture holds: the cell, the arms now, and a plan's path, moment and end.

import { length } from "./dom.js";
import { HERE, between, distance, placed, scale, add } from "./space.js";

const COLOURS = {
  fixed: [0.33, 0.38, 0.47, 1],
  floor: [0.2, 0.25, 0.33, 0.35],
  zone: [1, 0.42, 0.47, 0.16],
  arm: [0.9, 0.92, 0.96, 1],
  hand: [0.62, 0.68, 0.78, 1],
  stale: [0.6, 0.6, 0.6, 0.3],
  held: [0.93, 0.62, 1, 1],
  moment: [0.42, 0.66, 1, 0.85],
  end: [0.44, 0.9, 0.66, 0.4],
};
const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => [(i >> 2) - 0.5, ((i >> 1) & 1) - 0.5, (i & 1) - 0.5]);
const SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];

export class Scene {
  constructor(cell, solids) {
    this.cell = cell;
    this.links = cell.links.map((link) => ({ ...link, mesh: solids?.mesh(link) }));
    this.zones = cell.zones.map((zone) => ({ ...zone, mesh: solids?.mesh(zone) }));
    const faces = SIDES.flatMap(([a, b, c, d]) => [[a, b, c], [a, c, d]]);
    this.cube = solids?.mesh({ vertices: CORNERS, faces });
  }

  // A sphere around the arms in all of these frames.
  bounds(frames) {
    const points = frames.flatMap((frame) => [...frame.joints.slice(1), ...Object.values(frame.tools)]);
    const ends = [Math.min, Math.max].map((pick) => [0, 1, 2].map((i) => pick(...points.map((p) => p[i]))));
    return { target: scale(add(...ends), 0.5), radius: distance(...ends) / 2 + 0.28 };
  }

  layers(robot, plan, timeS) {
    const fixed = this.links.filter((link) => !link.arm);
    const all = Object.keys(this.cell.arms);
    const live = all.filter((arm) => !robot.stale.includes(arm));
    const layers = [
      { items: fixed.map(({ mesh, joint }) => ({ mesh, pose: robot.joints[joint], colour: COLOURS.fixed })) },
      { items: this.#arms(robot, live) },
    ];
    if (this.cell.floor_z !== null) {
      const pose = [0, 0, this.cell.floor_z - 0.002, 0, 0, 0, 1];
      layers.push({ glass: true, items: [{ mesh: this.cube, pose, size: [2.6, 2.6, 0], colour: COLOURS.floor }] });
    }
    layers.push({ ghost: true, items: this.#arms(robot, robot.stale, COLOURS.stale) });
    if (plan) {
      const moment = frameAt(plan, timeS);
      const end = plan.frames.at(-1);
      // A ghost that lies on a solid arm would only flicker.
      const away = (frame, from) => plan.arms.filter((arm) => this.#differs(frame, from, arm));
      const passing = timeS === null ? [] : away(moment, robot);
      const ending = away(end, robot).filter((arm) => !passing.includes(arm) || this.#differs(end, moment, arm));
      layers.push({ ghost: true, items: this.#arms(moment, passing, COLOURS.moment) });
      layers.push({ ghost: true, items: this.#arms(end, ending, COLOURS.end) });
    }
    layers.push({ glass: true, items: this.zones.map(({ mesh }) => ({ mesh, pose: HERE, colour: COLOURS.zone })) });
    return layers;
  }

  #differs(a, b, arm) {
    const own = this.links.filter((link) => link.arm === arm);
    const spot = (frame, link) => placed(frame.joints[link.joint], link.vertices[0]);
    return own.some((link) => distance(spot(a, link), spot(b, link)) > 0.002);
  }

  #arms(frame, names, colour) {
    const links = this.links.filter((link) => names.includes(link.arm));
    const held = Object.entries(frame.holding).filter(([arm]) => names.includes(arm));
    return [
      ...links.map(({ mesh, joint, hand }) => (
        { mesh, pose: frame.joints[joint], colour: colour ?? (hand ? COLOURS.hand : COLOURS.arm) })),
      ...held.map(([arm, size]) => ({ mesh: this.cube, pose: frame.tools[arm], size, colour: COLOURS.held })),
    ];
  }

  // Lines and names, drawn flat over the solids.
  mark(pen, project, robot, plan, roomy) {
    const line = (points, colour, width, dash = []) => {
      Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round", lineCap: "round" });
      pen.setLineDash(dash);
      pen.beginPath();
      points.forEach((point) => pen.lineTo(...project(point)));
      pen.stroke();
    };
    const taken = []; // a name gives way to one that matters more
    const tag = (point, text, colour, drop) => {
      const [x, y] = project(point);
      Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
      const width = pen.measureText(text).width + 14;
      if (taken.some(([cx, cy, wide]) => Math.abs(cx - x) < (wide + width) / 2 && Math.abs(cy - y - drop) < 20)) return;
      taken.push([x, y + drop, width]);
      pen.fillStyle = "#0e1218d9";
      pen.beginPath();
      pen.roundRect(x - width / 2, y + drop - 10, width, 20, 6);
      pen.fill();
      pen.fillStyle = colour;
      pen.fillText(text, x, y + drop + 1);
    };
    const { workspace, arms } = this.cell;
    if (workspace) {
      const corner = (i) => CORNERS[i].map((side, axis) => workspace[side < 0 ? "min" : "max"][axis]);
      SIDES.slice(0, 4).forEach((side) => line([...side, side[0]].map(corner), "#a3afc055", 1, [5, 5]));
    }
    for (const name of plan?.arms ?? []) line(plan.frames.map((frame) => frame.tools[name]), "#7db4ff", 2.5);
    if (plan?.closest) {
      const { points, distance_m: gap } = plan.closest;
      line(points, "#fff", 2, [3, 4]);
      points.forEach((point) => line([point, add(point, [0, 0, 1e-5])], "#fff", 7));
      tag(scale(add(...points), 0.5), `closest ${length(gap)}`, "#fff", 38);
    }
    for (const [name, { base }] of Object.entries(arms)) {
      tag(add(robot.joints[base], [0, 0, -0.1]), name, "#e9edf3", 16);
    }
    for (const { name, vertices } of roomy ? this.zones : []) {
      const top = Math.max(...vertices.map((vertex) => vertex[2]));
      const [x, y] = scale(vertices.reduce(add), 1 / vertices.length);
      tag([x, y, top], `keep out: ${name}`, "#ff8f96", -14);
    }
  }
}

function frameAt({ frames, duration_s: duration }, timeS) {
  const place = Math.min((timeS ?? 0) / duration, 1) * (frames.length - 1);
  const [a, b, share] = [frames[Math.floor(place)], frames[Math.ceil(place)], place % 1];
  return {
    joints: a.joints.map((pose, i) => between(pose, b.joints[i], share)),
    tools: Object.fromEntries(Object.entries(a.tools).map(([arm, pose]) => [arm, between(pose, b.tools[arm], share)])),
    holding: a.holding,
  };
}
