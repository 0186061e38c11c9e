"""A complete robot. Start `pilotage serve`, run this, then try `pilotage goal 1 0 --wait`.

The simulator stands in for the hardware: put your own base and camera in its place.
"""

import sys
import time

from pilotage.sim.houses import generate_house
from pilotage.sim.robot import SimulatedRobot
from pilotage_client import Body, Camera, Command, Robot

address = sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5555"
body = Body(drive="differential", radius_m=0.2, height_m=0.45, max_speed_mps=0.6, max_turn_radps=1.5)
camera = Camera(
    width=320, height=240, fx=192, fy=192, cx=159.5, cy=119.5, height_m=0.4, forward_m=0.1, pitch_rad=0.17
)

house = generate_house(seed=0)
hardware = SimulatedRobot(house, house.tasks[6].start, body, camera)
motors = Command()


def drive(command: Command) -> None:
    """Called from the SDK's thread. A real base sets its wheel speeds here."""
    global motors
    motors = command


with Robot(address, name="rover", body=body, camera=camera, drive=drive) as robot:
    while True:
        time.sleep(0.05)  # a real camera makes you wait for its next frame
        hardware.step(motors, 0.05)
        depth, colour = hardware.observe()
        robot.send(depth, colour, odometry=hardware.odometry)
