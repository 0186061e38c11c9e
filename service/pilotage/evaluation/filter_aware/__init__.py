"""Experiments that compare filter-aware control with its baselines."""
