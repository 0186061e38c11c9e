"""How well the robot can tell where it is: trackability and drift."""
