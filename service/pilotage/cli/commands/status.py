"""`pilotage status`: what the robots are doing, and why."""

import argparse
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers

if TYPE_CHECKING:
    from pilotage_client.client import Client


def register(subparsers: Subparsers) -> None:
    remote.add_command(subparsers, "status", "show what every robot, or one, is doing", _status)


def _status(client: "Client", options: argparse.Namespace) -> None:
    if options.robot is None:
        remote.show_statuses(client.robots(), options)
    else:
        remote.show_status(client.robot(options.robot).status(), options)
