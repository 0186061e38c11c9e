"""Estimation and control of any partly observed system."""
