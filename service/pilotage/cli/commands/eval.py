"""`pilotage eval`: experiments in simulation."""

import argparse
from pathlib import Path

from pilotage.cli.console import Subparsers, add_json_option, progress_bar, show


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("eval", help="measure the navigator in simulation")
    experiments = parser.add_subparsers(required=True, metavar="EXPERIMENT")
    navigation = experiments.add_parser(
        "navigation",
        help="drive to the goals of scenes that the robot has never seen",
        description="Drives every task under the standard protocol. An interrupted run resumes.",
    )
    navigation.add_argument(
        "scenes",
        nargs="*",
        type=Path,
        metavar="SCENE",
        help="a scene file or a folder (default: generated houses)",
    )
    navigation.add_argument("--controller", metavar="NAME", help="default: the service's")
    navigation.add_argument("--odometry", action="store_true", help="give the navigator wheel odometry")
    _add_shared_options(navigation)
    navigation.set_defaults(run=_navigation)


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--episodes", type=int, metavar="N", help="how many to run (default: each task once)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the noise and the sampling")
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one for each core)")
    parser.add_argument("--report", type=Path, metavar="DIR", help="write a page, SVG plots and a CSV here")
    add_json_option(parser)


def _navigation(options: argparse.Namespace) -> None:
    from pilotage.core.journal import Setup
    from pilotage.evaluation.navigation import evaluate_navigation

    with progress_bar("Driving") as progress:
        summary = evaluate_navigation(
            *options.scenes,
            controller=options.controller or Setup.controller,
            odometry=options.odometry,
            episodes=options.episodes,
            seed=options.seed,
            report=options.report,
            workers=options.workers,
            progress=progress,
        )
    if not options.json:
        del summary["ci95"]
    show(summary, options.json)
