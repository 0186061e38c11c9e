"""The `pilotage` command."""
