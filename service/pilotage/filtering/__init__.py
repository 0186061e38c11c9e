"""Pose and velocity from RGB-D frames."""
