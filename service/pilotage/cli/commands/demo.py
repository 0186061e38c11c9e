"""`pilotage demo`."""

import argparse
import tempfile
from pathlib import Path

from pilotage.cli.console import Subparsers, add_json_option, show
from pilotage.cli.process import reserve_cores, run_until_terminated
from pilotage_protocol.errors import PilotageError


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("demo", help="run the service with a simulated robot that tours a house")
    parser.add_argument("--goals", metavar="N", type=int, help="exit after this many goals")
    parser.add_argument("--http", metavar="HOST:PORT", help="for the dashboard and the API (127.0.0.1:8000)")
    add_json_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if options.goals is not None and options.goals < 1:
        raise PilotageError("--goals must be at least 1")
    reserve_cores()
    from pilotage.cli.tour import Tally, demonstrate
    from pilotage.runtime.logs import logging_to
    from pilotage.runtime.settings import load_settings

    settings = load_settings(http=options.http, stream="tcp://127.0.0.1:0")
    tally = Tally()
    with logging_to(settings.data_dir, settings.log_format), tempfile.TemporaryDirectory() as folder:
        if settings.needs_keys:  # The demo prints its token, so it must not be that of a real service.
            settings = settings.model_copy(update={"data_dir": Path(folder)})
        run_until_terminated(demonstrate(settings, options.goals, tally))
    show(vars(tally), options.json)
    if options.goals and (tally.reached < options.goals or tally.collisions):
        raise PilotageError(
            f"{tally.reached} of {options.goals} goals reached, with {tally.collisions} collisions"
        )
