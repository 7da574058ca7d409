# Two Universal Robots arms: ur_robot_driver in the namespaces left and right, with tf_prefix left_
# and right_. From ROS Lyrical on, the controller is joint_trajectory_controller.
# It has not been run on the physical robot. docs/your-robot.md leads from here to live mode.
allow_live: false
state_dir: state
arms:
  left:
    action: /left/scaled_joint_trajectory_controller/follow_joint_trajectory
    urdf_topic: /left/robot_description
    base_pose: {xyz: [0.0, 0.6, 0.0]}  # MEASURE YOURS
    joints: [left_shoulder_pan_joint, left_shoulder_lift_joint, left_elbow_joint,
             left_wrist_1_joint, left_wrist_2_joint, left_wrist_3_joint]
    joint_states: [/left/joint_states]
    tool_frame: left_tool0  # a tool that is not in the URDF is not checked
    poses:
      ready: [0.0, -1.57, 1.57, -1.57, -1.57, 0.0]
  right:
    action: /right/scaled_joint_trajectory_controller/follow_joint_trajectory
    urdf_topic: /right/robot_description
    base_pose: {xyz: [0.0, -0.6, 0.0]}  # MEASURE YOURS
    joints: [right_shoulder_pan_joint, right_shoulder_lift_joint, right_elbow_joint,
             right_wrist_1_joint, right_wrist_2_joint, right_wrist_3_joint]
    joint_states: [/right/joint_states]
    tool_frame: right_tool0  # a tool that is not in the URDF is not checked
    poses:
      ready: [0.0, -1.57, 1.57, -1.57, -1.57, 0.0]
stop_inputs:  # 1 and 2 are normal and reduced; the rest are protective, safeguard and emergency stops
  - topic: /left/io_and_status_controller/safety_mode
    type: ur_dashboard_msgs/msg/SafetyMode
    field: mode
    ok_values: [1, 2]
  - topic: /right/io_and_status_controller/safety_mode
    type: ur_dashboard_msgs/msg/SafetyMode
    field: mode
    ok_values: [1, 2]
# To end the pendants' programs at every stop too:
# on_stop: [/left/dashboard_client/stop, /right/dashboard_client/stop]
limits:
  speed_scale: 0.1  # keep both speed sliders alike, or a two-arm motion stops as out of step
sim:
  stop_inputs: true
