"""URDFs with a maker's names and nothing of its shape: each arm is a column that only turns."""


def column(joints, tool, finger=None, base="base", parent=None, y=0.0):
    """The links and joints of one arm."""
    box = '<geometry><box size="0.04 0.04 0.1"/></geometry>'
    shape = f'<collision><origin xyz="0 0 0.1"/>{box}</collision>'
    parts, above = [f'<link name="{base}"/>'], base

    def joint(name, kind, parent, child, xyz, more=""):
        ends = f'<parent link="{parent}"/><child link="{child}"/><origin xyz="{xyz}"/>'
        parts.append(f'<joint name="{name}" type="{kind}">{ends}{more}</joint>')

    if parent:
        joint(f"{base}_mount", "fixed", parent, base, f"0 {y} 0")
    for name in joints:
        parts.append(f'<link name="{name}_link">{shape}</link>')
        limit = '<axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="10" effort="9"/>'
        joint(name, "revolute", above, above := f"{name}_link", "0 0 0.15", limit)
    parts.append(f'<link name="{tool}"/>')
    joint(f"{tool}_mount", "fixed", above, tool, "0.1 0 0.2")
    if finger:
        parts.append(f'<link name="{finger}_link">{shape}</link>')
        limit = '<axis xyz="0 1 0"/><limit lower="0" upper="0.04" velocity="1" effort="50"/>'
        joint(finger, "prismatic", above, f"{finger}_link", "0 0 0.15", limit)
    return "".join(parts)


def robot(*parts):
    return f'<robot name="stand_in">{"".join(parts)}</robot>'


def ur(prefix):
    names = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
    joints = [f"{prefix}{name}_joint" for name in names]
    return robot(
        '<link name="world"/>',
        column(joints, f"{prefix}tool0", None, f"{prefix}base_link", "world"),
    )


def franka():
    return robot(
        column([f"fr3_joint{i}" for i in range(1, 8)], "fr3_hand_tcp", "fr3_finger_joint1")
    )


def trossen(prefix):
    joints = [f"{prefix}joint_{i}" for i in range(6)]
    return robot(
        column(
            joints, f"{prefix}ee_gripper_link", f"{prefix}left_carriage_joint", f"{prefix}base_link"
        )
    )


def openarm():
    arms = [
        column(
            [f"{p}joint{i}" for i in range(1, 8)],
            f"{p}hand_tcp",
            f"{p}finger_joint1",
            f"{p}link0",
            "world",
            y,
        )
        for p, y in (("openarm_left_", 0.3), ("openarm_right_", -0.3))
    ]
    return robot('<link name="world"/>', *arms)
