"""Drives from recordings, or from pairs of TUM trajectories: what a tracker estimated, and a reference."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from pilotage.geometry import Doubles
from pilotage.learning.views import RATE_HZ, WINDOW, Drive
from pilotage.recordings.drive import read_runs
from pilotage.recordings.tum_text import Trajectory, read_trajectory
from pilotage_protocol.errors import PilotageError

MAX_DURATION_S = 86_400
MAX_EXTENT_M = 1000
_MAX_GAP_S = 0.5


def read_drives(estimate_path: Path, reference_path: Path) -> list[Drive]:
    estimate, reference = _read(estimate_path), _read(reference_path)
    if np.median(reference.world_from_optical[:, 2, 1]) > -0.3:
        raise PilotageError(
            f"{reference_path} must hold poses of an upright camera (x right, y down, z ahead) "
            "in the map frame, whose z is up"
        )
    if not (drives := _stretches(estimate, reference)):
        raise PilotageError(
            f"{estimate_path} and {reference_path} never cover the same {WINDOW / RATE_HZ:g} s; "
            "their stamps must be seconds on one clock"
        )
    return drives


def read_recorded_drives(path: Path) -> list[Drive]:
    """The service's own estimates, against the `reference_pose` that robots sent with their frames."""
    drives = []
    for run in read_runs(path):
        # The table is by the place of the base.
        centred = run.camera.model_copy(update={"forward_m": 0.0, "left_m": 0.0})
        estimate, reference = (run.trajectory(poses, centred) for poses in (run.located, run.references))
        if estimate and reference:
            drives += _stretches(estimate, reference)
    if not drives:
        raise PilotageError(f"no robot in {path} sent a reference_pose for over {WINDOW / RATE_HZ:g} s")
    return drives


def _stretches(estimate: Trajectory, reference: Trajectory) -> list[Drive]:
    """One for each stretch of time that both cover."""
    first_s = max(estimate.stamps_s[0], reference.stamps_s[0])
    last_s = min(estimate.stamps_s[-1], reference.stamps_s[-1])
    stamps_s = np.arange(first_s, max(first_s, last_s), 1 / RATE_HZ)
    covered = np.flatnonzero(_covers(estimate, stamps_s) & _covers(reference, stamps_s))
    drives = []
    for frames in np.split(covered, np.flatnonzero(np.diff(covered) > 1) + 1):
        if len(frames) > WINDOW:
            believed, true = (_poses_at(own, stamps_s[frames]) for own in (estimate, reference))
            views = np.column_stack([true[:, :2, 3], np.arctan2(true[:, 1, 2], true[:, 0, 2])])
            drives.append(Drive(views, believed, true))
    return drives


def _read(path: Path) -> Trajectory:
    stamps_s, poses = read_trajectory(path)
    if np.ptp(stamps_s) > MAX_DURATION_S:
        raise PilotageError(f"{path} spans more than a day; its stamps must be in seconds")
    if np.ptp(poses[:, :3, 3], axis=0).max() > MAX_EXTENT_M:
        raise PilotageError(f"{path} spans more than {MAX_EXTENT_M} m; its positions must be in metres")
    stamps_s, firsts = np.unique(stamps_s, return_index=True)
    return Trajectory(stamps_s, poses[firsts])


def _covers(trajectory: Trajectory, stamps_s: Doubles) -> NDArray[np.bool_]:
    gaps_s = np.diff(trajectory.stamps_s, append=np.inf)
    return np.asarray(gaps_s[np.searchsorted(trajectory.stamps_s, stamps_s, side="right") - 1] <= _MAX_GAP_S)


def _poses_at(trajectory: Trajectory, stamps_s: Doubles) -> Doubles:
    first, last = np.searchsorted(trajectory.stamps_s, stamps_s[[0, -1]], side="right")
    known_s, known = (part[first - 1 : last + 1] for part in trajectory)
    poses = np.tile(np.eye(4), (len(stamps_s), 1, 1))
    poses[:, :3, :3] = Slerp(known_s, Rotation.from_matrix(known[:, :3, :3]))(stamps_s).as_matrix()
    for axis in range(3):
        poses[:, axis, 3] = np.interp(stamps_s, known_s, known[:, axis, 3])
    return poses
