# The robot that ships with Hardware Guard, for `hardware-guard sim`. Every key is in docs/config.md.
allow_live: false
state_dir: state
robot:
  urdf: two_arms.urdf
arms:
  left:
    action: /left_arm/follow_joint_trajectory
    joints: [left_joint1, left_joint2, left_joint3, left_joint4, left_joint5, left_joint6]
    tool_frame: left_tool
    gripper: {action: /left_gripper/gripper_cmd, joint: left_finger}
    poses:
      home: [0.0, 0.0, 1.5708, 0.0, 1.5708, 0.0]
      rest: [0.0, -1.0, 2.4, 0.0, 1.7, 0.0]
  right:
    action: /right_arm/follow_joint_trajectory
    joints: [right_joint1, right_joint2, right_joint3, right_joint4, right_joint5, right_joint6]
    tool_frame: right_tool
    gripper: {action: /right_gripper/gripper_cmd, joint: right_finger}
    poses:
      home: [0.0, 0.0, 1.5708, 0.0, 1.5708, 0.0]
      rest: [0.0, -1.0, 2.4, 0.0, 1.7, 0.0]
tools:
  find_block:  # a detector, as a tool; the sim plays the detector
    class: read
    topic: /detector/block
    type: geometry_msgs/PoseStamped
    description: Where the 3 cm block is, in metres in the root frame.
sim:
  parallel_grippers: [right]
  objects:
    - {center: [0.3, 0.2, 0.015], stall_at: 0.015, topic: /detector/block}  # a 3 cm block
