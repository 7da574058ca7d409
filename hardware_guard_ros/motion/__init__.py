"""The robot's model, and the plans made on it. No ROS."""
