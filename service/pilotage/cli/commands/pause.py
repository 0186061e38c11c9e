"""`pilotage pause` and `continue`: a halt that keeps the goal."""

import argparse
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers

if TYPE_CHECKING:
    from pilotage_client.client import Client


def register(subparsers: Subparsers) -> None:
    remote.add_command(subparsers, "pause", "halt a robot and keep its goal", _pause)
    remote.add_command(subparsers, "continue", "drive on after a pause", _continue)


def _pause(client: "Client", options: argparse.Namespace) -> None:
    remote.show_status(remote.chosen_robot(client, options).pause(), options)


def _continue(client: "Client", options: argparse.Namespace) -> None:
    remote.show_status(remote.chosen_robot(client, options).continue_(), options)
