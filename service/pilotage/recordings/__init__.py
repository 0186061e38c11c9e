"""Recorded camera streams and drives."""
