"""The sim's world in Gazebo, which runs in a process of its own and in step with the sim."""
