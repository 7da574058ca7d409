"""rclpy adapters: they turn ROS traffic into facts, and effects into ROS traffic."""
