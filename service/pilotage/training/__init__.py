"""What `pilotage train` does."""
