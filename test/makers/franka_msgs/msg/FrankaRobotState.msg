# The field that the guard reads, behind some of those of varying length that stand before it.
std_msgs/Header header
sensor_msgs/JointState measured_joint_state
sensor_msgs/JointState desired_joint_state
float64 time
uint8 robot_mode
