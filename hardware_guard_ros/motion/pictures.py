"""The cell and a plan as things to draw. The kinematics stay here: a page only places shapes."""

from typing import Any

import numpy as np
import pinocchio as pin

from hardware_guard_ros.motion import shapes
from hardware_guard_ros.motion.bodies import Bodies
from hardware_guard_ros.motion.plan import Grasp, Motion, Move, Scene
from hardware_guard_ros.motion.robot import Posture

Json = dict[str, Any]
FRAME_S = 0.08
MAX_FRAMES = 300


def cell(bodies: Bodies) -> Json:
    """Each shape's vertices are in the frame of its joint."""
    robot, config, drawn = bodies.robot, bodies.robot.config, []
    for (link, shape), body in zip(bodies.parts, bodies.all, strict=False):
        joint, placement = robot.links[link]
        solid = _solid(shape, placement * shape.placement, true_surface=not body.joint)
        drawn.append({"name": link, "joint": joint, "arm": body.arm, "hand": body.hand, **solid})
    zones = [(zone.name, shapes.configured_box(zone)) for zone in config.keep_out]
    return {
        "links": drawn,
        "zones": [{"name": name, **_solid(box, box.placement, False)} for name, box in zones],
        "workspace": config.workspace.model_dump() if config.workspace else None,
        "floor_z": config.robot.floor_z,
        "arms": {name: {"base": min(arm.index) + 1} for name, arm in robot.arms.items()},
    }


def frame(posture: Posture, holding: dict[str, tuple[float, ...]]) -> Json:
    """Every joint's and tool's place, as x, y, z and a quaternion."""
    arms = posture.robot.arms
    places = [*posture.joints, *map(posture.tool, arms.values())]
    rows = np.round([pin.SE3ToXYZQUAT(place) for place in places], 4).tolist()
    count = len(posture.joints)
    return {
        "joints": rows[:count],
        "tools": dict(zip(arms, rows[count:], strict=True)),
        "holding": holding,
    }


def preview(motion: Motion, posture: Posture) -> Json:
    """Frames at even times, from the start to the end, and the closest approach."""
    starts = np.cumsum([0, *(step.duration_s for step in motion.steps)])
    times = np.linspace(0, starts[-1], min(int(starts[-1] / FRAME_S) + 2, MAX_FRAMES))
    numbers = np.searchsorted(starts[1:-1], times, side="right")
    fingers = {arm: span[0] for arm, span in motion.scenes[0].fingers.items() if span}
    frames = []
    for number, (step, before) in enumerate(zip(motion.steps, motion.scenes, strict=False)):
        for time in (times[numbers == number] - starts[number]).tolist():
            frames.append(_during(step, before, fingers, time, posture))
        if isinstance(step, Grasp):
            fingers[step.arm] = _rests_at(step)
    near = [(step.closest.distance_m, i) for i, step in enumerate(motion.steps) if step.closest]
    closest = None
    if near and (found := (step := motion.steps[(i := min(near)[1])]).closest):
        at_s = starts[i] + _time_of(step, found.share, motion.spaces[i].bodies, posture)
        closest = {
            "points": found.points,
            "distance_m": max(found.distance_m, 0.0),
            "time_s": float(at_s),
        }
    return {
        "duration_s": float(starts[-1]),
        "arms": motion.arms,
        "starts": starts[:-1].tolist(),
        "frames": frames,
        "closest": closest,
    }


def _during(
    step: Move | Grasp, before: Scene, fingers: dict[str, float], time: float, posture: Posture
) -> Json:
    positions = dict(before.positions)
    if isinstance(step, Grasp):
        travel = (_rests_at(step) - fingers[step.arm]) * time / step.duration_s
        fingers = {**fingers, step.arm: fingers[step.arm] + travel}
    else:
        positions |= {arm: each.at(np.array([time]))[0] for arm, each in step.trajectories.items()}
    posture.set(posture.robot.configuration(positions, fingers))
    return frame(posture, {arm: held.size for arm, held in before.holding.items()})


def _rests_at(step: Grasp) -> float:
    return min(max(step.position, step.ends[0]), step.ends[1])


def _time_of(step: Move | Grasp, share: float, bodies: Any, posture: Posture) -> float:
    """A share of the path is one of link travel, and not of time."""
    if isinstance(step, Grasp):
        return step.duration_s
    robot, times = posture.robot, np.linspace(0, step.duration_s, MAX_FRAMES)
    reach = np.max([body.reach for body in bodies], axis=0)
    travel = np.zeros(len(times))
    for arm, each in step.trajectories.items():
        travel[1:] += np.abs(np.diff(each.at(times), axis=0)) @ reach[robot.arms[arm].index]
    return float(np.interp(share * travel.sum(), travel.cumsum(), times))


def _solid(shape: shapes.Shape, placement: Any, true_surface: bool) -> Json:
    vertices, faces = shapes.triangles(shape, true_surface)
    return {"vertices": shapes.moved(placement, vertices).round(4).tolist(), "faces": faces}
