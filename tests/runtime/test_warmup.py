import subprocess
import sys
from pathlib import Path

from tests.support.services import COMPILE_S

PROGRAM = """
import asyncio, dataclasses, gc
from numba.core.dispatcher import Dispatcher
from pilotage.controllers.registry import CONTROLLERS
from pilotage.lockstep.simulation import Simulation
from pilotage.runtime.warmup import warm_up
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.hardware import ColourLens
from tests.support.robots import ROOM

def signatures():
    kernels = [thing for thing in gc.get_objects() if isinstance(thing, Dispatcher)]
    names = [f"{k.__module__}.{k.__name__}{signature}" for k in kernels for signature in k.signatures]
    return {name for name in names if name.startswith("pilotage.") and not name.startswith("pilotage.sim")}

asyncio.run(warm_up())
warmed = signatures()
assert warmed

large = STANDARD_CAMERA.model_copy(update=dict(width=640, height=480, fx=384.0, fy=384.0, cx=319.5, cy=239.5))
lens = ColourLens(**STANDARD_CAMERA.model_dump(include={"width", "height", "fx", "fy", "cx", "cy"}))
awkward = STANDARD_CAMERA.model_copy(update=dict(distortion=(0.01, 0.0, 0.0, 0.0), colour=lens))
for camera, colour in (STANDARD_CAMERA, True), (large, False), (large, True), (awkward, True):
    robot = SimulatedRobot(ROOM, (0, 0, 0), camera=large if camera is large else STANDARD_CAMERA)
    robot.camera = camera  # The simulator renders no distortion, but the navigator is told of some.
    run = Simulation(robot, colour=colour, odometry=not colour)
    run.go_to(1.0, -0.5, yaw=2.0, timeout_s=20)
    run.tamper = lambda frame: dataclasses.replace(frame, depth=frame.depth[::-1].copy())
    run.go_to(0.0, 0.0, timeout_s=2)
for controller in CONTROLLERS:
    Simulation(SimulatedRobot(ROOM, (0, 0, 0)), controller=controller).go_to(1.0, -0.5, timeout_s=3)
print(*sorted(signatures() - warmed), sep="\\n")
"""


def test_no_kernel_is_left_to_compile_while_a_robot_drives():
    """In a process of its own, where no other test has compiled anything."""
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=COMPILE_S,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.strip() == ""
