# Two Franka FR3 arms with hands: franka_bringup in the namespaces left and right, each with a joint
# trajectory controller named fr3_arm_controller. Both use the same joint names, so each gets a prefix.
# It has not been run on the physical robot. docs/your-robot.md leads from here to live mode.
allow_live: false
state_dir: state
arms:
  left:
    action: /left/fr3_arm_controller/follow_joint_trajectory
    urdf_topic: /left/robot_description
    prefix: left_
    base_pose: {xyz: [0.0, 0.45, 0.0]}  # MEASURE YOURS
    joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    # Not /left/joint_states: joint_state_publisher would go on repeating a dead arm's last state.
    joint_states: [/left/franka/joint_states, /left/franka_gripper/joint_states]
    tool_frame: fr3_hand_tcp
    gripper:  # its position is half the width between the fingers
      action: /left/franka_gripper/gripper_action
      joint: fr3_finger_joint1
      max_effort: 30
    poses:
      ready: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]
  right:
    action: /right/fr3_arm_controller/follow_joint_trajectory
    urdf_topic: /right/robot_description
    prefix: right_
    base_pose: {xyz: [0.0, -0.45, 0.0]}  # MEASURE YOURS
    joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    # Not /right/joint_states: joint_state_publisher would go on repeating a dead arm's last state.
    joint_states: [/right/franka/joint_states, /right/franka_gripper/joint_states]
    tool_frame: fr3_hand_tcp
    gripper:  # its position is half the width between the fingers
      action: /right/franka_gripper/gripper_action
      joint: fr3_finger_joint1
      max_effort: 30
    poses:
      ready: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]
stop_inputs:  # 1 and 2 are idle and moving; hand guiding, a reflex and the user stop are stops
  - topic: /left/franka_robot_state_broadcaster/robot_state
    type: franka_msgs/msg/FrankaRobotState
    field: robot_mode
    ok_values: [1, 2]
    timeout_s: 0.25
    sampled: true  # it comes at 1 kHz
  - topic: /right/franka_robot_state_broadcaster/robot_state
    type: franka_msgs/msg/FrankaRobotState
    field: robot_mode
    ok_values: [1, 2]
    timeout_s: 0.25
    sampled: true  # it comes at 1 kHz
limits:
  speed_scale: 0.1
sim:
  stop_inputs: true
