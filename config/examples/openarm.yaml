# OpenArm bimanual, as openarm_bringup starts it: one URDF on /robot_description holds both arms.
# It has not been run on the physical robot. docs/your-robot.md leads from here to live mode.
allow_live: false
state_dir: state
robot:
  urdf_topic: /robot_description
  floor_z: 0.0  # the foot of the body
arms:
  left:
    action: /left_joint_trajectory_controller/follow_joint_trajectory
    joints: [openarm_left_joint1, openarm_left_joint2, openarm_left_joint3, openarm_left_joint4,
             openarm_left_joint5, openarm_left_joint6, openarm_left_joint7]
    tool_frame: openarm_left_hand_tcp
    gripper: {action: /left_gripper_controller/gripper_cmd, joint: openarm_left_finger_joint1}
    poses:
      ready: [0.0, -0.2, 0.0, 1.2, 0.0, 0.0, 0.0]
  right:
    action: /right_joint_trajectory_controller/follow_joint_trajectory
    joints: [openarm_right_joint1, openarm_right_joint2, openarm_right_joint3, openarm_right_joint4,
             openarm_right_joint5, openarm_right_joint6, openarm_right_joint7]
    tool_frame: openarm_right_hand_tcp
    gripper: {action: /right_gripper_controller/gripper_cmd, joint: openarm_right_finger_joint1}
    poses:
      ready: [0.0, 0.2, 0.0, 1.2, 0.0, 0.0, 0.0]
# Its driver publishes no stop signal. Publish your button here as a latched Bool, true = stop.
stop_inputs: [/estop]
limits:
  speed_scale: 0.03  # its URDF allows 5 to 21 rad/s
sim:
  stop_inputs: true
