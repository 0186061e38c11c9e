"""Pilotage: real-time navigation for a wheeled robot with one depth camera."""
