"""`pilotage slam`: the filter and the map on a recording."""

import argparse
from pathlib import Path

from pilotage.cli.console import Subparsers, add_json_option, progress_bar, show
from pilotage.cli.process import reserve_cores


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "slam",
        help="track and map a recording",
        description="Runs the robot's filter and map on a recording.",
    )
    parser.add_argument(
        "recording",
        type=Path,
        metavar="RECORDING",
        help="a TUM folder, a ROS 1 or ROS 2 bag, a RealSense recording, or a file from 'serve --record'",
    )
    parser.add_argument(
        "--camera", type=Path, metavar="FILE", help="a ROS calibration (default: the recording's own)"
    )
    parser.add_argument(
        "--depth-scale",
        type=float,
        metavar="UNITS_PER_M",
        help="of the depth images (default: 5000 in a TUM folder; millimetres or float metres in a bag)",
    )
    parser.add_argument("--depth-topic", metavar="TOPIC", help="where a bag has several")
    parser.add_argument(
        "--colour-topic", metavar="TOPIC", help="where a bag has several; 'none' for no colour"
    )
    parser.add_argument(
        "--run",
        dest="number",
        type=int,
        metavar="N",
        help="where a recorded drive has several robots or restarts",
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
            depth_topic=options.depth_topic,
            colour_topic=options.colour_topic,
            run=options.number,
            trajectory=options.trajectory,
            progress=progress,
        )
    show(summary, options.json)
