"""A robot made from `robot.toml`: its settings, its base, and the loop that streams its camera."""
