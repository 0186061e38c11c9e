"""The `pilotage-robot` command."""
