"""Finds the command, runs it, and turns the user's mistakes into one line."""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from pydantic import ValidationError

from pilotage.cli import commands
from pilotage_protocol.errors import PilotageError, describe_invalid


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee '{self.prog} --help'.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="pilotage", description="Navigation for a wheeled robot with one depth camera.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options) or 0)
    except (PilotageError, OSError) as error:
        print(f"pilotage: {error}", file=sys.stderr)
    except ValidationError as error:
        print(f"pilotage: {describe_invalid(error.errors())}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
