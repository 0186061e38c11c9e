"""Simulated worlds and robots. Shares no geometry code with the navigator."""
