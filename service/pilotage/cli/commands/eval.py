"""`pilotage eval`: experiments in simulation."""

import argparse
from pathlib import Path
from typing import Any

from pilotage.cli.commands.sim import add_simulation_options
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
    add_simulation_options(navigation)
    _add_shared_options(navigation, "how many to run (default: each task once)")
    navigation.set_defaults(run=_navigation)

    filter_aware = experiments.add_parser(
        "filter-aware",
        help="compare filter-aware control with plain MPC and other baselines",
        description="Runs every method on the same episodes. An interrupted run resumes.",
    )
    filter_aware.add_argument("name", metavar="NAME", help="dark-zone, corridors, orbit, arm or hazards")
    filter_aware.add_argument(
        "scenes", nargs="*", type=Path, metavar="SCENE", help="for hazards: a scene file or a folder"
    )
    _add_shared_options(filter_aware, "for each method (default: the experiment's own number)")
    filter_aware.set_defaults(run=_filter_aware)

    faults = experiments.add_parser("faults", help="drive while faults are injected at random")
    _add_run_options(faults, "how many to run (default: 200)")
    faults.set_defaults(run=_faults, episodes=200)


def _add_shared_options(parser: argparse.ArgumentParser, episodes_help: str) -> None:
    parser.add_argument("--odometry", action="store_true", help="give the navigator wheel odometry")
    parser.add_argument("--report", type=Path, metavar="DIR", help="write a page, SVG plots and a CSV here")
    _add_run_options(parser, episodes_help)


def _add_run_options(parser: argparse.ArgumentParser, episodes_help: str) -> None:
    parser.add_argument("--episodes", type=int, metavar="N", help=episodes_help)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the noise and the sampling")
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one for each core)")
    add_json_option(parser)


def _shared(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("odometry", "episodes", "seed", "report", "workers")}


def _navigation(options: argparse.Namespace) -> None:
    from pilotage.core.journal import Setup
    from pilotage.evaluation.navigation import evaluate_navigation

    with progress_bar("Driving") as progress:
        summary = evaluate_navigation(
            *options.scenes,
            controller=options.controller or Setup.controller,
            physics=options.physics,
            **_shared(options),
            progress=progress,
        )
    if not options.json:
        del summary["ci95"]
    show(summary, options.json)


def _filter_aware(options: argparse.Namespace) -> None:
    from pilotage.evaluation.filter_aware.experiments import evaluate_filter_aware

    with progress_bar("Running") as progress:
        summary = evaluate_filter_aware(options.name, *options.scenes, **_shared(options), progress=progress)
    if options.json:
        show(summary, as_json=True)
        return
    groups = {name: value for name, value in summary.items() if isinstance(value, dict)}
    show({name: value for name, value in summary.items() if name not in groups}, as_json=False)
    for group, methods in groups.items():
        for method, figures in methods.items():
            del figures["ci95"]
            print(f"\n{method}" if group == "methods" else f"\n{method}, {group.replace('_', ' ')}")
            show(figures, as_json=False)


def _faults(options: argparse.Namespace) -> None:
    from pilotage.evaluation.campaign import evaluate_faults
    from pilotage.evaluation.filter_aware.experiments import check_run

    check_run("episodes", options.episodes, options.seed, options.workers)
    with progress_bar("Driving") as progress:
        summary = evaluate_faults(options.episodes, options.seed, options.workers, progress)
    show(summary, options.json)
