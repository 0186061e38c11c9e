"""`pilotage-robot realsense`."""

import argparse
import itertools
import logging
from contextlib import suppress
from pathlib import Path

from pilotage_client.cameras.process import shots_despite_faults
from pilotage_client.onboard.base import open_base
from pilotage_client.onboard.config import parse_config, read_text
from pilotage_client.robot import Robot
from pilotage_protocol.errors import PilotageError

logger = logging.getLogger(__name__)


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = subparsers.add_parser("realsense", help="stream the camera and drive the base")
    parser.set_defaults(run=run)
    return parser


def run(options: argparse.Namespace) -> None:
    with suppress(KeyboardInterrupt):
        _drive(options.config)


def _drive(path: Path) -> None:
    config = parse_config(read_text(path), path)
    if config.body is None or config.base is None:
        raise PilotageError(f"{path} needs a [body] and a [base]")
    if config.camera.height_m is None or config.camera.pitch_rad is None:
        raise PilotageError(f"{path} lacks the camera's height_m or pitch_rad; run `pilotage-robot check`")
    if config.check.move == "failed":
        raise PilotageError("the base failed its move check; mend it, then run `pilotage-robot check --move`")
    if config.check.move is None:
        logger.warning("the base's signs and scale are untested; `pilotage-robot check --move` tests them")
    with (
        open_base(config.base, path.parent) as base,
        shots_despite_faults(config.camera.serial_number) as shots,
    ):
        for run_number, (calibration, alike) in enumerate(itertools.groupby(shots, lambda s: s.calibration)):
            if run_number:
                logger.warning("the camera is back in another mode, so a new map begins here")
            with Robot(
                config.address,
                name=config.name,
                pairing=config.pairing,
                body=config.body,
                camera=calibration.mounted(**config.camera.mounting),
                drive=base.drive,
            ) as robot:
                for shot in alike:
                    odometry = base.odometry_at(shot.stamp_ns)
                    robot.send(
                        shot.depth, shot.colour, odometry, stamp_ns=shot.stamp_ns, frame_number=shot.number
                    )
