"""`pilotage status`: what the robots are doing, and why."""

import argparse
import sys
import time
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers

if TYPE_CHECKING:
    from pilotage_client.client import Client

_WATCH_PERIOD_S = 0.5


def register(subparsers: Subparsers) -> None:
    parser = remote.add_command(subparsers, "status", "show what every robot, or one, is doing", _status)
    parser.add_argument("--watch", action="store_true", help="show it twice a second, until Ctrl-C")


def _status(client: "Client", options: argparse.Namespace) -> None:
    while options.watch:
        if not options.json:
            from rich.console import Console

            Console().clear()  # Only a terminal: a pipe gets one status after another.
        _show(client, options)
        sys.stdout.flush()
        time.sleep(_WATCH_PERIOD_S)
    _show(client, options)


def _show(client: "Client", options: argparse.Namespace) -> None:
    if options.robot is None:
        remote.show_statuses(client.robots(), options)
    else:
        remote.show_status(client.robot(options.robot).status(), options)
