"""`pilotage replay`: a recorded drive, run again."""

import argparse
from pathlib import Path

from pilotage.cli.console import Subparsers, add_json_option, progress_bar, show
from pilotage.cli.process import reserve_cores


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "replay",
        help="run a recorded drive again",
        description="Gives the recorded frames and orders to a new navigator, and compares the commands.",
    )
    parser.add_argument("recording", type=Path, metavar="FILE", help="made by 'pilotage serve --record'")
    parser.add_argument("--controller", metavar="NAME", help="try this one in place of the one that drove")
    parser.add_argument("--robot", metavar="NAME", help="only this robot (default: all)")
    add_json_option(parser)
    parser.set_defaults(run=_replay)


def _replay(options: argparse.Namespace) -> None:
    reserve_cores()
    from pilotage.lockstep.replay import replay_file

    with progress_bar("Replaying") as progress:
        summary = replay_file(
            options.recording, controller=options.controller, robot=options.robot, progress=progress
        )
    show(summary, options.json)
