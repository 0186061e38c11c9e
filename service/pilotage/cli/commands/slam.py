"""`pilotage slam`: the filter and the map on a recording."""

import argparse
from pathlib import Path

from pilotage.cli.console import Subparsers, add_json_option, progress_bar, show
from pilotage.cli.process import reserve_cores


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "slam",
        help="track and map a recording",
        description="Runs the robot's filter and map on a recording from a hand-held camera.",
    )
    parser.add_argument("recording", type=Path, metavar="RECORDING", help="a folder in the TUM RGB-D layout")
    parser.add_argument(
        "--camera", type=Path, metavar="FILE", help="a ROS calibration (default: the folder's camera.yaml)"
    )
    parser.add_argument(
        "--depth-scale", type=float, metavar="UNITS_PER_M", help="of the depth images (default: 5000)"
    )
    parser.add_argument(
        "--trajectory", type=Path, metavar="FILE", help="write the poses here as TUM text, camera to world"
    )
    add_json_option(parser)
    parser.set_defaults(run=_slam)


def _slam(options: argparse.Namespace) -> None:
    reserve_cores()
    from pilotage.evaluation.slam import slam

    with progress_bar("Tracking") as progress:
        summary = slam(
            options.recording,
            camera=options.camera,
            depth_scale=options.depth_scale,
            trajectory=options.trajectory,
            progress=progress,
        )
    show(summary, options.json)
