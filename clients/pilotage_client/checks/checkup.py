"""The whole check, step by step. A step that cannot go on raises."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from pilotage_client.cameras.process import CameraProcess
from pilotage_client.cameras.shot import Shot
from pilotage_client.channel import Channel
from pilotage_client.checks.cloud import cloud_of
from pilotage_client.checks.floor import fit_floor, nearest_floor_m
from pilotage_client.checks.link import measure_link
from pilotage_client.checks.move import Mover
from pilotage_client.onboard.base import open_base
from pilotage_client.onboard.config import BaseConfig, parse_config, read_text
from pilotage_client.onboard.editing import STARTER, update
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.pairing import Pairing

_WARM_UP_SHOTS = 10
_FLOOR_SHOTS = 5
_HEIGHT_SLACK_M = 0.015
_SCALE_TOLERANCE = 0.05
_MAX_ROUND_TRIP_S = 0.2
_MIN_FRAMES_PER_S = 5


class Checkup:
    """`say` is given each finding's topic and text as it is made."""

    def __init__(self, path: Path, say: Callable[[str, str], None]) -> None:
        self.figures: dict[str, object] = {}
        self.problems: list[str] = []
        self._path, self._say = path, say
        self._config = parse_config(read_text(path) if path.exists() else STARTER, path)

    def run(self, tape_height_m: float | None, may_move: Callable[[], bool]) -> None:
        body, base = self._config.body, self._config.base
        with self._step(), CameraProcess(self._config.camera.serial_number) as shots:
            still = list(itertools.islice(shots, _WARM_UP_SHOTS, _WARM_UP_SHOTS + _FLOOR_SHOTS))
            camera = self._check_camera(still, tape_height_m)
            if body is None:
                raise PilotageError(f"fill in [body] and [base] in {self._path}, then check again")
            with self._step():
                self._check_link(body, camera, max(still, key=lambda shot: shot.colour is not None))
            if base is None:
                raise PilotageError(f"fill in [base] in {self._path}, then check again")
            if may_move():
                self._check_move(base, body, camera, shots)
            elif self._config.check.move == "failed":
                raise PilotageError("the base failed its last move check; repeat it with --move")
            else:
                self._say("move", "not made; --move allows it")

    @contextmanager
    def _step(self) -> Iterator[None]:
        try:
            yield
        except PilotageError as error:
            self.problems.append(str(error))

    def _check_camera(self, still: list[Shot], tape_height_m: float | None) -> Camera:
        calibration, body = still[0].calibration, self._config.body
        self.figures |= {"camera": str(calibration), "depth_scale_m": calibration.depth_scale_m}
        self._say("camera", str(calibration))
        clouds = np.stack([cloud_of(shot) for shot in still])
        floor = fit_floor(clouds, self._config.camera.roll_rad)
        mounting = {name: round(value, 3) + 0.0 for name, value in floor._asdict().items()}
        self.figures |= mounting
        pitch_deg, roll_deg = math.degrees(floor.pitch_rad), math.degrees(floor.roll_rad)
        self._say(
            "mounting", f"{floor.height_m:.3f} m high, {pitch_deg:.1f} deg down, roll {roll_deg:z.1f} deg"
        )
        self._check_scale(calibration.depth_scale_m, floor.height_m, tape_height_m)
        if body and floor.height_m > body.height_m + _HEIGHT_SLACK_M:
            raise PilotageError(
                f"the camera is {floor.height_m:.2f} m above the floor, but the body's height_m is only "
                f"{body.height_m:g}; that must include the camera, and the robot must stand on the floor"
            )
        camera = calibration.mounted(**self._config.camera.mounting | mounting)
        self.figures["blind_distance_m"] = blind_m = nearest_floor_m(clouds, camera)
        self._say("blind", f"no floor is seen nearer than {blind_m:.2f} m from the robot's centre")
        update(self._path, "camera", **mounting)
        self._say("saved", f"height_m, pitch_rad and roll_rad in {self._path}")
        return camera

    def _check_scale(self, scale_m: float, height_m: float, tape_height_m: float | None) -> None:
        if tape_height_m is None:
            self._say("depth", f"{scale_m * 1e3:g} mm a unit, says the camera; --tape-height tests that")
            return
        self.figures["measured_depth_scale_m"] = measured_m = scale_m * tape_height_m / height_m
        self._say(
            "depth", f"{scale_m * 1e3:g} mm a unit, says the camera; {measured_m * 1e3:.3g} by the tape"
        )
        if abs(height_m - tape_height_m) > max(_SCALE_TOLERANCE * tape_height_m, _HEIGHT_SLACK_M):
            raise PilotageError(
                f"the camera measures its height as {height_m:.3f} m, not {tape_height_m:g}: it needs "
                "calibrating, or what it sees is not the floor under the robot"
            )

    def _check_link(self, body: Body, camera: Camera, shot: Shot) -> None:
        pairing = Pairing.parse(self._config.pairing) if self._config.pairing else None
        with closing(Channel(self._config.address, pairing)) as channel:
            link = measure_link(channel, self._config.name, body, camera, shot)
        self.figures |= link._asdict()
        self._say(
            "link",
            f"round trip {link.round_trip_s * 1e3:.1f} ms; "
            f"{link.bits_per_s * 1e-6:.1f} Mbit/s, or {link.frames_per_s:.0f} frames a second",
        )
        if link.round_trip_s > _MAX_ROUND_TRIP_S or link.frames_per_s < _MIN_FRAMES_PER_S:
            raise PilotageError("the link is too slow to drive well; try 5 GHz Wi-Fi, or serve on the robot")

    def _check_move(self, config: BaseConfig, body: Body, camera: Camera, shots: Iterator[Shot]) -> None:
        with open_base(config, self._path.parent) as base:
            mover = Mover(base, body, camera, shots)
            mover.check_place()
            update(self._path, "check", move="failed")  # so it stays if the user has to break it off
            self._say("move", "stand clear; Ctrl-C stops the robot")
            outcomes = mover.try_legs()
        for outcome in outcomes:
            name, drive, odometry = outcome.leg.name, outcome.drive_scale, outcome.odometry_scale
            self.figures[name.replace(" ", "_")] = {"drive_scale": drive, "odometry_scale": odometry}
            counted = "no odometry" if odometry is None else f"odometry counts {odometry:.0%} of that"
            self._say("move", f"{name}: {drive:.0%} of the command; {counted}")
        if problem := outcomes[-1].problem:
            raise PilotageError(problem)
        update(self._path, "check", move="passed")
