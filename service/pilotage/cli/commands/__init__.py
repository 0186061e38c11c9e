"""One module a command. Each has `register`, and imports heavy modules only when it runs."""
