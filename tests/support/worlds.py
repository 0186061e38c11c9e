"""Small hand-made scenes, and robots in them."""

import math

from pilotage.formats.scene import Floor, Scene, Shape
from pilotage.lockstep.simulation import Simulation
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA


def box(x0, y0, x1, y1, top=1.0, bottom=0.0, texture="pattern"):
    centre = ((x0 + x1) / 2, (y0 + y1) / 2, (top + bottom) / 2)
    return Shape(centre=centre, size=(x1 - x0, y1 - y0, top - bottom), texture=texture)


def room(*shapes, bounds=(-1.5, -2, 5, 2), floor=None, **more):
    x0, y0, x1, y1 = bounds
    walls = [
        box(x0 - 0.1, y0, x0, y1, top=2.4),
        box(x1, y0, x1 + 0.1, y1, top=2.4),
        box(x0, y0 - 0.1, x1, y0, top=2.4),
        box(x0, y1, x1, y1 + 0.1, top=2.4),
    ]
    return Scene(name="room", floor=Floor(bounds=floor or bounds), shapes=(*walls, *shapes), **more)


def wall_with_door(x, width, y=0.0):
    return box(x, -2, x + 0.1, y - width / 2, top=2.4), box(x, y + width / 2, x + 0.1, 2, top=2.4)


def simulate(
    scene,
    start=(0, 0, 0),
    body=STANDARD_BODY,
    camera=STANDARD_CAMERA,
    motion_noise=1.0,
    flaws=None,
    seed=0,
    **options,
):
    return Simulation(
        SimulatedRobot(scene, start, body, camera, seed, motion_noise, flaws), seed=seed, **options
    )


def assert_reaches(simulation, x, y, within_m=0.2, **options):
    goal = simulation.go_to(x, y, timeout_s=90, **options)
    assert (goal.state, goal.reason) == ("succeeded", "arrived")
    assert math.dist(simulation.robot.pose[:2], (x, y)) < within_m
    assert simulation.robot.contacts == 0
    assert not any(simulation.onboard.command)
