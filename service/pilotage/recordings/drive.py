"""One robot's frames and poses, from a recording of the service's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pilotage.frame import Frame
from pilotage.geometry import Pose2, base_from_optical
from pilotage.recordings.drive_file import DriveFile
from pilotage.recordings.recording import Recording
from pilotage.recordings.tum_text import Trajectory
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera

_Poses = dict[int, list[float]]
"""The base in the map frame, by stamp."""


@dataclass
class DriveRecording(Recording):
    """One run of a robot's program. Its `truth` is the `reference_pose` of its frames."""

    file: DriveFile
    robot: str
    setup_number: int
    """Among all the file's set-ups."""
    camera: Camera
    body: Body
    pans_rad: dict[int, float] = field(default_factory=dict)
    """For every frame, by stamp."""
    located: _Poses = field(default_factory=dict)
    """Where the service took it to be."""
    references: _Poses = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.pans_rad)

    def __iter__(self) -> Iterator[Frame]:
        setups, own = 0, False
        for record in self.file:
            setups += record.fields["type"] == "Setup"
            if record.robot == self.robot and record.fields["type"] == "Setup":
                if own:
                    return
                own = setups == self.setup_number
            elif own and record.robot == self.robot and record.fields["type"] == "Frame":
                yield record.frame(self.camera)

    def trajectory(self, poses: _Poses, camera: Camera) -> Trajectory | None:
        """Of a camera mounted so, on a base with these poses."""
        matrices = [
            Pose2(*pose).matrix() @ base_from_optical(camera, self.pans_rad[stamp_ns])
            for stamp_ns, pose in poses.items()
        ]
        return Trajectory(np.array(list(poses)) * 1e-9, np.array(matrices)) if poses else None


def read_runs(path: Path) -> list[DriveRecording]:
    """Those that have frames, in the order in which they began."""
    file = DriveFile(path)
    runs: list[DriveRecording] = []
    latest: dict[str, DriveRecording] = {}
    for record in file:
        fields = record.fields
        if fields["type"] == "Setup":
            camera, body = Camera.model_validate(fields["camera"]), Body.model_validate(fields["body"])
            latest[record.robot] = DriveRecording(file, record.robot, len(runs) + 1, camera, body)
            runs.append(latest[record.robot])
        run = latest[record.robot]
        if fields["type"] == "Located":
            run.located[fields["stamp_ns"]] = fields["pose"]
        elif fields["type"] == "Frame":
            header = fields["header"]
            run.pans_rad[header["stamp_ns"]] = header["pan_rad"]
            if header["reference_pose"]:
                run.references[header["stamp_ns"]] = header["reference_pose"]
    for run in runs:
        run.truth = run.trajectory(run.references, run.camera)
    if not any(map(len, runs)):
        raise PilotageError(f"{path} holds no frames")
    return [run for run in runs if len(run)]


def choose_run(path: Path, number: int | None) -> DriveRecording:
    """Runs count from 1. A file with only one needs no number."""
    runs = read_runs(path)
    if number is None and len(runs) == 1:
        return runs[0]
    if number is None or not 1 <= number <= len(runs):
        listed = ", ".join(f"{n} ({run.robot}, {len(run)} frames)" for n, run in enumerate(runs[:20], 1))
        raise PilotageError(f"{path} holds {len(runs)} run(s); choose with --run from {listed}")
    return runs[number - 1]
