"""Sends the robot called `rover` a metre ahead, and then back to where it stood. Ctrl-C cancels the goal."""

import sys

from pilotage_client import Client, PilotageError

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"

try:
    with Client(url) as client:
        rover = client.robot("rover")
        home = rover.status().pose
        if home is None:
            sys.exit("the robot has sent no frame yet")
        rover.go_to(1.0, 0.0, frame="robot").wait()
        goal = rover.go_to(home.x, home.y, home.yaw).wait()
        print(f"back, {goal.distance_m:.2f} m from the start")
except PilotageError as error:
    sys.exit(str(error))
