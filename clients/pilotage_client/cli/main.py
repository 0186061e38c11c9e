"""Finds the command, runs it, and turns the user's mistakes into one line."""

import argparse
import logging
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from pilotage_protocol.errors import PilotageError, describe_invalid


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee '{self.prog} --help'.\n")

    def run(self, arguments: Sequence[str] | None) -> int:
        """Calls the `run` that the chosen command has among its defaults, and returns the exit status."""
        options = self.parse_args(arguments)
        try:
            return int(options.run(options) or 0)
        except (PilotageError, OSError) as error:
            print(f"{self.prog}: {error}", file=sys.stderr)
        except ValidationError as error:
            print(f"{self.prog}: {describe_invalid(error.errors())}", file=sys.stderr)
        except KeyboardInterrupt:
            return 130
        return 1


def main(arguments: Sequence[str] | None = None) -> int:
    from pilotage_client.cli import check, realsense

    parser = Parser(prog="pilotage-robot", description="Runs on the robot, with a RealSense and a base.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (check, realsense):
        command.register(subparsers).add_argument(
            "--config", metavar="FILE", type=Path, default=Path("robot.toml"), help="(%(default)s)"
        )
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pilotage_client").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return parser.run(arguments)
