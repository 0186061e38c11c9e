"""What `pilotage-robot check` measures."""
