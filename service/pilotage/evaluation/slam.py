"""The robot's filter and map, run on a recording."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from pilotage.filtering.filter import Filter
from pilotage.filtering.rigid import rigid_fit
from pilotage.frame import Frame
from pilotage.geometry import Doubles, invert
from pilotage.mapping.surface import SurfaceMap
from pilotage.recordings.opening import open_recording
from pilotage.recordings.tum_text import Trajectory, write_trajectory
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera

_TRUTH_WITHIN_S = 0.05
_WARM_UP_FRAMES = 5


class Summary(TypedDict):
    frames: int
    colour_frames: int
    lost_frames: int
    degraded_frames: int
    ate_m: float | None
    compute_cpu_ms_per_frame: float


class Track(NamedTuple):
    first_from_optical: Doubles
    """(n, 4, 4): a pose for every frame, tracked or not, relative to the first."""
    states: list[str]
    cpu_s: float


def slam(
    recording: str | Path,
    *,
    camera: str | Path | None = None,
    depth_scale: float | None = None,
    depth_topic: str | None = None,
    colour_topic: str | None = None,
    run: int | None = None,
    trajectory: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """`depth_scale` is in units per metre; `trajectory` is a file to write."""
    path, calibration = Path(recording), Path(camera) if camera else None
    source = open_recording(
        path,
        camera=calibration,
        depth_scale=depth_scale,
        depth_topic=depth_topic,
        colour_topic=colour_topic,
        run=run,
    )
    if trajectory:
        _check_writable(Path(trajectory), path, calibration)
    # Loads or compiles the kernels, which is no part of a frame's cost.
    frames = iter(source)
    firsts = list(itertools.islice(frames, _WARM_UP_FRAMES))
    track(source.camera, firsts, source.body)
    stamps_s: list[float] = []
    coloured: list[bool] = []

    def noted() -> Iterator[Frame]:
        for frame in itertools.chain(firsts, frames):
            stamps_s.append(source.start_s + frame.stamp_s)
            coloured.append(frame.colour is not None)
            yield frame
            progress(len(stamps_s), len(source))

    poses, states, cpu_s = track(source.camera, noted(), source.body)
    estimate = Trajectory(np.array(stamps_s), poses)
    if trajectory:
        write_trajectory(Path(trajectory), estimate)
    return Summary(
        frames=len(states),
        colour_frames=sum(coloured),
        lost_frames=states.count("lost"),
        degraded_frames=states.count("degraded"),
        ate_m=absolute_error_m(estimate, source.truth) if source.truth else None,
        compute_cpu_ms_per_frame=1000 * cpu_s / len(states),
    )


def _check_writable(trajectory: Path, recording: Path, calibration: Path | None) -> None:
    if trajectory.is_dir() or not trajectory.parent.is_dir():
        raise PilotageError(f"cannot write the trajectory {trajectory}: give a file in a folder that exists")
    listed = (recording / name for name in ("depth.txt", "rgb.txt", "groundtruth.txt", "camera.yaml"))
    if trajectory.resolve() in {path.resolve() for path in (recording, calibration, *listed) if path}:
        raise PilotageError(f"the trajectory would replace {trajectory}, which is part of the recording")


def track(camera: Camera, frames: Iterable[Frame], body: Body | None = None) -> Track:
    """The CPU time is that of all threads, without the reading of frames."""
    tracker, surface, anchor = Filter(camera, body), SurfaceMap(), None
    poses, states, cpu_s = [], list[str](), 0.0
    for frame in frames:
        started_s = time.process_time()
        belief = tracker.update(frame, anchor)
        anchor = surface.update(belief.view, belief.local_from_optical, belief.aligned)
        cpu_s += time.process_time() - started_s
        poses.append(belief.local_from_optical)
        states.append(belief.tracking)
    return Track(invert(poses[0]) @ np.array(poses), states, cpu_s)


def absolute_error_m(estimate: Trajectory, truth: Trajectory) -> float | None:
    """The root mean square error of positions after rigid alignment, over every frame that has a true pose.

    None where fewer than three have one.
    """
    nearest = np.rint(np.interp(estimate.stamps_s, truth.stamps_s, np.arange(len(truth.stamps_s)))).astype(
        int
    )
    matched = np.abs(truth.stamps_s[nearest] - estimate.stamps_s) <= _TRUTH_WITHIN_S
    if matched.sum() < 3:
        return None
    true = truth.world_from_optical[nearest[matched], :3, 3]
    estimated = estimate.world_from_optical[matched, :3, 3]
    true_from_estimated = rigid_fit(true, estimated)
    errors_m = estimated @ true_from_estimated[:3, :3].T + true_from_estimated[:3, 3] - true
    return float(np.sqrt(np.square(errors_m).sum(axis=1).mean()))
