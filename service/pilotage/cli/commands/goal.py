"""`pilotage goal`: sends a robot somewhere."""

import argparse
import re
import signal
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers

if TYPE_CHECKING:
    from pilotage_client.client import Client


def register(subparsers: Subparsers) -> None:
    parser = remote.add_command(subparsers, "goal", "send a robot to a point", _goal)
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # argparse takes -1e-3 and -2. for options
    parser.add_argument("x", type=float, metavar="X", help="metres")
    parser.add_argument("y", type=float, metavar="Y", help="metres")
    parser.add_argument("--yaw", type=float, metavar="RADIANS", help="the heading to finish at")
    parser.add_argument("--wait", action="store_true", help="wait for the end; interrupting cancels the goal")
    parser.add_argument("--frame", choices=["map", "robot"], help="robot: X is ahead and Y is to the left")
    parser.add_argument("--tolerance", dest="tolerance_m", type=float, metavar="METRES", help="close enough")
    parser.add_argument("--timeout", dest="timeout_s", type=float, metavar="SECONDS", help="when to give up")
    parser.add_argument("--queue", action="store_true", help="go there after the goals already given")


def _goal(client: "Client", options: argparse.Namespace) -> None:
    from pilotage_client.errors import GoalError
    from pilotage_client.exits import END_SIGNALS

    for number in END_SIGNALS:  # so that a closed terminal cancels the goal, as Ctrl-C does
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    names = ("frame", "tolerance_m", "timeout_s", "queue")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    goal = remote.chosen_robot(client, options).go_to(options.x, options.y, options.yaw, **given)
    try:
        remote.show_goal(goal.wait() if options.wait else goal.status(), options)
    except GoalError as error:
        if options.json:
            remote.show_goal(error.goal, options)
        raise
