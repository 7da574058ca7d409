"""Plans and checks each step of a motion, from where the one before ends."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion import grips, imported
from hardware_guard_ros.motion.asks import Ask, Follow, MoveJoints, MoveToPose, SetGripper
from hardware_guard_ros.motion.bodies import Bodies, Body
from hardware_guard_ros.motion.clearance import Check, Clearance, Findings, Leeway
from hardware_guard_ros.motion.ik import Solver
from hardware_guard_ros.motion.moves import Job, Mover
from hardware_guard_ros.motion.plan import Grasp, Motion, Move, Scene, Space
from hardware_guard_ros.motion.reserved import check_beside
from hardware_guard_ros.motion.robot import Posture, Robot
from hardware_guard_ros.motion.sweep import Path, Sweep
from hardware_guard_ros.motion.targets import joint_target, pose_target
from hardware_guard_ros.motion.trajectory import Array

SLOWEST = 1e-30  # keeps the arithmetic finite until the duration is refused


class Planner:
    """For one thread at a time."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.bodies = Bodies(robot)
        self.clearance = Clearance(self.bodies)
        self.mover = Mover(self.bodies)
        self.posture = Posture(robot)
        data = robot.model.createData()
        self.solvers = {name: Solver(robot, arm, data) for name, arm in robot.arms.items()}

    def plan(
        self,
        asks: Sequence[Ask],
        speed: float,
        start: Scene,
        others: Mapping[str, Motion] | None = None,
    ) -> Motion:
        """`others` are the motions, by request, that have arms which this one does not."""
        draft = _Draft(self, asks, speed, start, others or {})
        for number, ask in enumerate(asks, 1):
            try:
                draft.add(ask)
            except Refusal as refusal:
                if len(asks) == 1:
                    raise
                raise Refusal(refusal.code, f"Step {number}: {refusal.detail}") from refusal
        return Motion(tuple(draft.steps), tuple(draft.scenes), tuple(draft.spaces), draft.arms)


class _Draft:
    def __init__(
        self,
        planner: Planner,
        asks: Sequence[Ask],
        speed: float,
        start: Scene,
        others: Mapping[str, Motion],
    ) -> None:
        self._planner, self._robot, self._speed = planner, planner.robot, speed
        self._deadline = time.monotonic() + planner.robot.config.limits.planning_s
        self._absent = {arm for other in others.values() for arm in other.arms}
        self._their_sweeps = [
            (request, Sweep(space.path, space.bodies, planner.posture), space.own)
            for request, other in others.items()
            for space in other.spaces
        ]
        self.arms = tuple(dict.fromkeys(arm for ask in asks for arm in ask.arms))
        self.steps: list[Move | Grasp] = []
        self.scenes, self.spaces = [start], list[Space]()

    def add(self, ask: Ask) -> None:
        self._planner.clearance.within_budget(self._deadline)
        scene = self.scenes[-1]
        if isinstance(ask, SetGripper):
            self.steps.append(grasp := self._grasp(ask, scene))
            holding = {
                arm: held for arm, held in {**scene.holding, ask.arm: grasp.held}.items() if held
            }
            fingers = {**scene.fingers, ask.arm: grasp.ends}
            self.scenes.append(replace(scene, fingers=fingers, holding=holding))
        else:
            self.steps.append(move := self._move(ask, scene))
            ends = {arm: each.positions[-1] for arm, each in move.trajectories.items()}
            self.scenes.append(replace(scene, positions={**scene.positions, **ends}))
        self._planner.mover.fits(sum(step.duration_s for step in self.steps))
        sweep = self._sweep
        if isinstance(step := self.steps[-1], Grasp) and step.held:  # it takes up space at once
            scene = Scene(
                scene.positions, {**scene.fingers, step.arm: step.passes}, self.scenes[-1].holding
            )
            sweep = Sweep(sweep.path, self._posed(scene), self._planner.posture)
        self.spaces.append(Space(sweep.path, sweep.bodies, self._bodies_of(self.arms, scene)))
        moving = self._bodies_of(ask.arms, scene)
        for request, theirs, own in self._their_sweeps:
            check_beside(
                self._planner.clearance, sweep, moving, theirs, own, request, self._deadline
            )

    def _move(self, ask: MoveJoints | MoveToPose | Follow, scene: Scene) -> Move:
        arms, starts, bodies = self._robot.arms, scene.positions, self._posed(scene)

        def check(path: Path, pace: float) -> tuple[Sweep, Findings]:
            posed = [
                name for name in ask.arms if arms[name].pose_at(path.corners[-1, arms[name].index])
            ]
            return self._check(path, pace, bodies, Leeway(bodies, posed), scene)

        job, mover = Job(scene, self._speed_of(ask), check), self._planner.mover
        if isinstance(ask, Follow):
            curves = {
                n: imported.adopt(arms[n], starts[n], given) for n, given in ask.targets.items()
            }
            return mover.follow(imported.together(curves), job)
        if isinstance(ask, MoveToPose):
            return mover.along(self._postures(ask, scene), job)
        ends = {n: joint_target(arms[n], starts[n], given) for n, given in ask.targets.items()}
        return mover.along({name: np.array([starts[name], end]) for name, end in ends.items()}, job)

    def _postures(self, ask: MoveToPose, scene: Scene) -> dict[str, Array]:
        robot, solvers, starts = self._robot, self._planner.solvers, scene.positions
        fingers = {arm: sum(span) / 2 for arm, span in scene.fingers.items() if span}
        posture = self._planner.posture.set(robot.configuration(starts, fingers))
        poses = {n: pose_target(robot.arms[n], posture, given) for n, given in ask.targets.items()}
        for frame in (given.frame for given in ask.targets.values() if given.frame):
            carriers = robot.model.supports[robot.links[frame][0]]
            for name in self._absent:
                if any(i + 1 in carriers for i in robot.arms[name].index):
                    raise Refusal("arm_busy", f"Frame {frame} is on arm {name}, which is taken.")
        straight = [name for name, given in ask.targets.items() if given.straight]
        count = max((solvers[n].line_steps(starts[n], poses[n]) for n in straight), default=1)
        return {
            name: solvers[name].line(starts[name], pose, count)
            if name in straight
            else np.linspace(starts[name], solvers[name].reach(starts[name], pose), count + 1)
            for name, pose in poses.items()
        }

    def _grasp(self, ask: SetGripper, scene: Scene) -> Grasp:
        grasp = grips.grasp(self._robot.arms[ask.arm], ask, self._speed_of(ask), scene)
        bodies = self._posed(replace(scene, fingers={**scene.fingers, ask.arm: grasp.passes}))
        path = Path(np.arange(2.0), np.tile(self._robot.configuration(scene.positions), (2, 1)))
        if grasp.held and ask.holding:
            holding = self._posed(replace(scene, holding={ask.arm: grasp.held}))
            at_grasp = Sweep(path, holding, self._planner.posture)
            self._planner.clearance.check_held(at_grasp, ask.arm, self._absent)
        leeway = Leeway(self._posed(scene), gripping=ask.arm)
        return replace(grasp, closest=self._check(path, 0.0, bodies, leeway, scene)[1].closest)

    def _check(
        self, path: Path, pace: float, bodies: Sequence[Body], leeway: Leeway, scene: Scene
    ) -> tuple[Sweep, Findings]:
        self._sweep = Sweep(path, bodies, self._planner.posture, pace)
        check = Check(self._planner.clearance, self._sweep, leeway, self._deadline)
        return self._sweep, check.run(self._absent, scene.holding)

    def _speed_of(self, ask: Ask) -> float:
        return max(self._speed * ask.speed, SLOWEST)

    def _posed(self, scene: Scene) -> list[Body]:
        sizes = {arm: held.size for arm, held in scene.holding.items()}
        return self._planner.bodies.posed(scene.fingers, sizes)

    def _bodies_of(self, arms: Sequence[str], scene: Scene) -> frozenset[int]:
        return frozenset(
            i
            for i, body in enumerate(self._planner.bodies.all)
            if body.arm in arms and (body.kind != "held" or body.arm in scene.holding)
        )
