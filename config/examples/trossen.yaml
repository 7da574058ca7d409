# Two Trossen WidowX AI arms, as dual_trossen_arm.launch.py starts them: a namespace and a URDF each.
# It has not been run on the physical robot. docs/your-robot.md leads from here to live mode.
allow_live: false
state_dir: state
arms:
  right:
    action: /trossen_arm_1/arm_controller/follow_joint_trajectory
    urdf_topic: /trossen_arm_1/robot_description
    base_pose: {xyz: [0.0, -0.25, 0.0]}  # the launch file's default: MEASURE YOURS
    joints: [trossen_arm_1/joint_0, trossen_arm_1/joint_1, trossen_arm_1/joint_2,
             trossen_arm_1/joint_3, trossen_arm_1/joint_4, trossen_arm_1/joint_5]
    joint_states: [/trossen_arm_1/joint_states]
    tool_frame: trossen_arm_1/ee_gripper_link
    gripper:
      action: /trossen_arm_1/gripper_controller/gripper_cmd
      joint: trossen_arm_1/left_carriage_joint
    poses:
      ready: [0.0, 1.05, 1.05, -0.8, 0.0, 0.0]
      rest: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
  left:
    action: /trossen_arm_2/arm_controller/follow_joint_trajectory
    urdf_topic: /trossen_arm_2/robot_description
    base_pose: {xyz: [0.0, 0.25, 0.0]}  # the launch file's default: MEASURE YOURS
    joints: [trossen_arm_2/joint_0, trossen_arm_2/joint_1, trossen_arm_2/joint_2,
             trossen_arm_2/joint_3, trossen_arm_2/joint_4, trossen_arm_2/joint_5]
    joint_states: [/trossen_arm_2/joint_states]
    tool_frame: trossen_arm_2/ee_gripper_link
    gripper:
      action: /trossen_arm_2/gripper_controller/gripper_cmd
      joint: trossen_arm_2/left_carriage_joint
    poses:
      ready: [0.0, 1.05, 1.05, -0.8, 0.0, 0.0]
      rest: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
# Its driver publishes no stop signal. Publish your button here as a latched Bool, true = stop.
stop_inputs: [/estop]
limits:
  speed_scale: 0.1
sim:
  stop_inputs: true
  parallel_grippers: [left, right]
