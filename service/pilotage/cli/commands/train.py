"""`pilotage train`: the learned parts."""

import argparse
from pathlib import Path

from pilotage.cli.console import Subparsers, add_json_option, progress_bar, show


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("train", help="learn from simulation or logs (needs the torch extra)")
    parts = parser.add_subparsers(required=True, metavar="PART")
    part = parts.add_parser(
        "trackability",
        help="learn the places and views in which the camera loses track",
        description="Writes a table for 'pilotage serve --trackability', and a drawing of it beside it.",
    )
    part.add_argument("scene", nargs="?", type=Path, metavar="SCENE", help="a scene file to simulate")
    part.add_argument(
        "--log",
        nargs=2,
        action="append",
        default=[],
        type=Path,
        metavar=("ESTIMATE", "REFERENCE"),
        help="instead of a scene: two TUM trajectories of the camera; may be repeated",
    )
    part.add_argument(
        "--recording",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="instead of a scene: a recorded drive whose frames have a reference_pose; may be repeated",
    )
    part.add_argument("--out", type=Path, default=Path("trackability.safetensors"), metavar="FILE")
    part.add_argument(
        "--headings", type=int, default=16, metavar="N", help="viewing directions (default: 16)"
    )
    part.add_argument("--rollouts", type=int, metavar="N", help="to simulate (default: 12 a square metre)")
    part.add_argument("--seed", type=int, default=0, metavar="N")
    part.add_argument("--workers", type=int, metavar="N", help="processes (default: one for each core)")
    add_json_option(part)
    part.set_defaults(run=_trackability)


def _trackability(options: argparse.Namespace) -> None:
    from pilotage.training.trackability import train_trackability

    with progress_bar("Driving") as progress:
        summary = train_trackability(
            options.out,
            options.scene,
            options.log,
            options.headings,
            options.rollouts,
            options.seed,
            options.workers,
            progress,
            options.recording,
        )
    show(summary, options.json)
