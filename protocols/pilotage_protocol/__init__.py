"""What robots, programs and the service say to each other."""
