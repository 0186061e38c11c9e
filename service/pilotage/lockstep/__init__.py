"""The driver for simulated time."""
