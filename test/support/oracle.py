"""A dense, slow judge of plans that shares no code with the planner.

It uses Pinocchio's own URDF reader, and the true meshes in place of hulls.
"""

from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import coal
import numpy as np
import pinocchio as pin

from hardware_guard_ros.motion.plan import Scene

STEP_RAD = 0.004
SPARE_M = 0.08


def scene(robot, positions=None, finger=0.04, holding=None):
    homes = {name: next(iter(arm.poses.values())) for name, arm in robot.arms.items()}
    at = {name: np.array(q, dtype=float) for name, q in {**homes, **(positions or {})}.items()}
    fingers = {name: (finger, finger) if arm.finger else None for name, arm in robot.arms.items()}
    return Scene(at, fingers, holding or {})


def drawn(trajectory, times):
    """What a controller draws through the points, by solving for each segment's polynomial."""
    tables = [
        t
        for t in (trajectory.positions, trajectory.velocities, trajectory.accelerations)
        if t is not None
    ]
    size, rows = 2 * len(tables), []
    powers = [np.polynomial.Polynomial.basis(power) for power in range(size)]
    ends = np.linalg.inv(
        [[p.deriv(order)(end) for p in powers] for end in (0, 1) for order in range(size // 2)]
    )
    times = np.clip(times, 0, trajectory.duration_s)
    for time, i in zip(times, np.searchsorted(trajectory.times[1:-1], times), strict=True):
        span = trajectory.times[i + 1] - trajectory.times[i]
        known = [
            table[i + end] * span**order for end in (0, 1) for order, table in enumerate(tables)
        ]
        rows.append(((time - trajectory.times[i]) / span) ** np.arange(size) @ ends @ known)
    return np.array(rows)


class Oracle:
    def __init__(self, config):
        self.config, tree = config, ElementTree.parse(config.robot.urdf).getroot()
        for link in tree.findall("link"):
            for tag in ("visual", "collision")[
                : 1 + (link.get("name") in config.robot.collision_override)
            ]:
                for element in link.findall(tag):
                    link.remove(element)
            for box in config.robot.collision_override.get(link.get("name"), ()):
                xyz, size = (" ".join(map(str, each)) for each in (box.center, box.size))
                shape = f'<geometry><box size="{size}"/></geometry>'
                text = f'<collision><origin xyz="{xyz}"/>{shape}</collision>'
                link.append(ElementTree.fromstring(text))
        text = ElementTree.tostring(tree, encoding="unicode")
        roots = [str(p.parent) for p in config.robot.packages.values()] + [
            str(p) for p in config.robot.urdf.parents
        ]
        self.model = model = pin.buildModelFromXML(text)
        self.shapes = pin.buildGeomFromUrdfString(
            model, text, pin.GeometryType.COLLISION, package_dirs=roots
        )
        extra = [(zone.center, coal.Box(*zone.size)) for zone in config.keep_out]
        extra.append(([0, 0, config.robot.floor_z - 0.5], coal.Box(10, 10, 1)))
        for i, (center, shape) in enumerate(extra):
            place = pin.SE3(np.eye(3), np.array(center, dtype=float))
            self.shapes.addGeometryObject(pin.GeometryObject(f"cell{i}", 0, 0, place, shape))
        self.index = {
            name: [model.getJointId(j) - 1 for j in arm.joints.values()]
            for name, arm in config.arms.items()
        }
        self.owner = {
            i + 1: (name, depth)
            for name, own in self.index.items()
            for depth, i in enumerate(own, 1)
        }
        self.data, self.places = model.createData(), pin.GeometryData(self.shapes)
        self.objects = list(self.shapes.geometryObjects)
        self.pairs = []
        for i, j in combinations(range(len(self.objects)), 2):
            (arm_a, depth_a), (arm_b, depth_b) = (
                self._place(self.objects[k].parentJoint) for k in (i, j)
            )
            if abs(depth_a - depth_b) > 1 or (arm_a and arm_b and arm_a != arm_b):
                self.pairs.append((i, j))
        self._boxes = []
        for each in self.objects:
            each.geometry.computeLocalAABB()
            box = each.geometry.aabb_local
            self._boxes.append((box.center(), (box.max_ - box.min_) / 2))
        self._first, self._second = np.array(self.pairs).T
        # Pairs that mostly lack the room are built so, and need only not touch.
        home = np.concatenate([next(iter(arm.poses.values())) for arm in config.arms.values()])
        postures = home + np.random.default_rng(0).uniform(-0.8, 0.8, (20, len(home)))
        cramped = Counter(self._close(postures, 1.25 * SPARE_M, 0.04, False))
        self.roomy = [cramped[pair] < len(postures) / 2 for pair in self.pairs]

    def _place(self, joint):
        while joint and joint not in self.owner:
            joint = self.model.parents[joint]
        return self.owner.get(joint, (None, 0))

    def closer_than(self, rows, distance_m=0.0, finger=0.04, roomy_only=False):
        """The first two shapes that are, in any of these postures of both arms; else None."""
        pair = next(self._close(rows, distance_m, finger, roomy_only), None)
        return pair and tuple(self.objects[i].name for i in pair)

    def _close(self, rows, distance_m, finger, roomy_only):
        centers, halves = (np.array(each) for each in zip(*self._boxes, strict=True))
        radii, a, b = np.linalg.norm(halves, axis=1), self._first, self._second
        request, result = coal.CollisionRequest(), coal.CollisionResult()
        request.security_margin = distance_m
        q, columns = np.full(self.model.nq, finger), [i for own in self.index.values() for i in own]
        for row in rows:
            q[columns] = row
            pin.updateGeometryPlacements(self.model, self.data, self.shapes, self.places, q)
            places = self.places.oMg.tolist()
            frames = np.array([place.homogeneous for place in places])
            at = np.einsum("nij,nj->ni", frames[:, :3, :3], centers) + frames[:, :3, 3]
            near = np.array(self.roomy) if roomy_only else np.ones(len(a), bool)
            for one, other in ((a, b), (b, a)):  # a sphere against a box, both ways
                local = np.abs(np.einsum("nji,nj->ni", frames[other, :3, :3], at[one] - at[other]))
                near &= (
                    np.linalg.norm(np.maximum(local - halves[other], 0), axis=1)
                    <= radii[one] + distance_m
                )
            for i, j in zip(a[near].tolist(), b[near].tolist(), strict=True):
                result.clear()
                first, second = self.objects[i], self.objects[j]
                if coal.collide(
                    first.geometry, places[i], second.geometry, places[j], request, result
                ):
                    yield i, j

    def rows(self, move, start, lag_s=0.0):
        """Postures of both arms all along a move, with the second arm that far behind."""
        travel = max(
            np.abs(np.diff(t.positions, axis=0)).sum(axis=0).max()
            for t in move.trajectories.values()
        )
        times = np.linspace(
            -abs(lag_s), move.duration_s + abs(lag_s), int(1.5 * travel / STEP_RAD) + 2
        )
        return np.hstack(
            [
                drawn(move.trajectories[name], times - k * lag_s)
                if name in move.trajectories
                else np.tile(start.positions[name], (len(times), 1))
                for k, name in enumerate(self.index)
            ]
        )
