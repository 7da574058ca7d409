"""Hardware Guard: a ROS 2 safety gateway between an AI agent's harness and robot arms."""
