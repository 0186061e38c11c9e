"""`pilotage sim`."""

import argparse
import logging
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from pilotage.cli.console import Subparsers
from pilotage.cli.process import on_termination, reserve_cores
from pilotage_protocol.errors import PilotageError

_ADDRESS = "tcp://127.0.0.1:5555"


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("sim", help="run a simulated robot, as an ordinary client of the service")
    parser.add_argument("scene", nargs="?", type=Path, help="a scene file; without one, a generated house")
    parser.add_argument("--connect", metavar="ADDRESS", help=f"({_ADDRESS})")
    parser.add_argument("--name", help="the robot's name (sim)")
    parser.add_argument(
        "--pairing",
        metavar="STRING",
        default=os.environ.get("PILOTAGE_PAIRING") or None,
        help="from `pilotage pair`, with the name and address (PILOTAGE_PAIRING)",
    )
    parser.add_argument("--task", metavar="N", type=int, default=0, help="start where this task starts (0)")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="for the house and the noise (0)")
    parser.add_argument("--odometry", action="store_true", help="send wheel odometry")
    add_simulation_options(parser)
    parser.set_defaults(run=run)


def add_simulation_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--drive", choices=("differential",), help="the kind of base (differential)")
    parser.add_argument(
        "--physics", choices=("builtin", "mujoco"), default="builtin", help="the simulator (builtin)"
    )


def run(options: argparse.Namespace) -> None:
    reserve_cores()
    from pilotage.formats.scene import read_scene
    from pilotage.sim.houses import generate_house
    from pilotage.sim.live import LiveRobot
    from pilotage.sim.physics import standard_robot
    from pilotage_client.channel import refuse_misplaced_pairing
    from pilotage_protocol.pairing import Pairing

    refuse_misplaced_pairing(options.connect, options.name, options.scene)
    if options.seed < 0:
        raise PilotageError("--seed cannot be negative")
    scene = read_scene(options.scene) if options.scene else generate_house(options.seed)
    if not 0 <= options.task < max(len(scene.tasks), 1):
        raise PilotageError(
            f"there is no task {options.task}: the scene has {len(scene.tasks)}, counted from 0"
        )
    task = scene.tasks[options.task] if scene.tasks else None
    robot = standard_robot(options.physics, scene, task.start if task else (0.0, 0.0, 0.0), options.seed)
    paired = Pairing.parse(options.pairing) if options.pairing else None
    if options.name is None:
        options.name = paired.name if paired else "sim"
    address = options.connect or (paired.address if paired else _ADDRESS)
    live = LiveRobot(robot, address, options.name, odometry=options.odometry, pairing=options.pairing)

    logging.basicConfig(format="%(message)s")
    logging.getLogger("pilotage_client").setLevel(logging.INFO)
    hint = f"; try `pilotage goal {task.goal[0]:g} {task.goal[1]:g} --robot {options.name}`" if task else ""
    print(
        f"{options.name} starts at ({robot.pose.x:g}, {robot.pose.y:g}) in {scene.name}{hint}",
        file=sys.stderr,
    )
    on_termination(signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        live.run()
    x, y, _ = robot.pose
    print(f"{options.name} ended at ({x:.2f}, {y:.2f}) after {robot.contacts} collisions", file=sys.stderr)
