"""The navigator: its stages, goals and guard, free of clocks and threads."""
