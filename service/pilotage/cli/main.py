"""Finds the commands, and runs the one that was asked for."""

import importlib
import pkgutil
from collections.abc import Sequence

from pilotage.cli import commands
from pilotage_client.cli.main import Parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="pilotage", description="Navigation for a wheeled robot with one depth camera.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    return parser.run(arguments)
