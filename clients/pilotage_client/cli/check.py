"""`pilotage-robot check`."""

import argparse
import json
import sys

from pilotage_client.checks.checkup import Checkup
from pilotage_client.checks.move import CLEAR_M
from pilotage_protocol.errors import PilotageError


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = subparsers.add_parser("check", help="measure the camera's mounting, and test the link and base")
    parser.add_argument(
        "--move",
        action=argparse.BooleanOptionalAction,
        help="let the robot make a small move to test its base; without either, it asks",
    )
    parser.add_argument(
        "--tape-height", metavar="M", type=float, help="the lens's measured height, to test the depth scale"
    )
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.set_defaults(run=run)
    return parser


def run(options: argparse.Namespace) -> int:
    if options.tape_height is not None and not 0.03 <= options.tape_height <= 2.5:
        raise PilotageError("--tape-height is in metres, from 0.03 to 2.5")

    def say(topic: str, text: str) -> None:
        print(f"{topic:<9} {text}", file=sys.stderr if options.json else sys.stdout, flush=True)

    checkup = Checkup(options.config, say)
    checkup.run(options.tape_height, lambda: _ask_to_move() if options.move is None else options.move)
    if options.json:
        print(json.dumps(checkup.figures | {"problems": checkup.problems}))
    for problem in checkup.problems:
        print(f"pilotage-robot: {problem}", file=sys.stderr)
    if not checkup.problems:
        say("ready", "drive with `pilotage-robot realsense`")
    return 1 if checkup.problems else 0


def _ask_to_move() -> bool:
    if not sys.stdin.isatty():
        return False
    print(
        f"The robot will drive 20 cm and turn 20 degrees. Clear {CLEAR_M:g} m ALL ROUND it, in case it goes "
        "the wrong way,\nand stay by its power switch. Move now? [y/N] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    return sys.stdin.readline().strip().lower() in ("y", "yes")
