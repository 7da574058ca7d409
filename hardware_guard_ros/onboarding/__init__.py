"""`init` and `check`: from a robot's own files or graph to a config that is known to work."""
