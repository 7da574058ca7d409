"""Controllers for any URDF that speak what ros2_control speaks, on a built-in plant or Gazebo."""
