"""Live views of a robot, for dashboards and programs."""
