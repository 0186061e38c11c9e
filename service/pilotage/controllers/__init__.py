"""Controllers: each turns a situation into a trajectory."""
