"""Readers of recorded camera streams."""
