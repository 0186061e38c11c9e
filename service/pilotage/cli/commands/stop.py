"""`pilotage stop` and `resume`: the latched stop."""

import argparse
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers

if TYPE_CHECKING:
    from pilotage_client.client import Client


def register(subparsers: Subparsers) -> None:
    remote.add_command(subparsers, "stop", "stop every robot, or one, and cancel its goals", _stop)
    remote.add_command(subparsers, "resume", "release a stop; nothing moves until a new goal", _resume)


def _stop(client: "Client", options: argparse.Namespace) -> None:
    if options.robot is None:
        remote.show_statuses(client.stop_all(), options)
    else:
        remote.show_status(client.robot(options.robot).stop(), options)


def _resume(client: "Client", options: argparse.Namespace) -> None:
    remote.show_status(remote.chosen_robot(client, options).resume(), options)
