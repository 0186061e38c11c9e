"""The text files of the TUM RGB-D layout: lists of images, and trajectories."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from pilotage.geometry import Doubles
from pilotage_protocol.errors import PilotageError

MAX_FILE_BYTES = 200_000_000
_POSE_FIELDS = "timestamp tx ty tz qx qy qz qw"


class Trajectory(NamedTuple):
    stamps_s: Doubles
    """(n,), ascending."""
    world_from_optical: Doubles
    """(n, 4, 4)."""


def read_image_list(path: Path) -> list[tuple[float, Path]]:
    """Stamps in seconds and files, in order of time."""
    images = {
        (stamp_s, path.parent / PureWindowsPath(rest).as_posix()) for _, stamp_s, rest in _stamped_lines(path)
    }
    if not images:
        raise PilotageError(f"{path} lists no images")
    return sorted(images)


def read_trajectory(path: Path) -> Trajectory:
    rows = []
    for place, stamp_s, rest in _stamped_lines(path):
        values = [_number(text, place) for text in rest.split()]
        if len(values) != 7 or not 0.9 < math.hypot(*values[3:]) < 1.1:
            raise PilotageError(f"{place}: expected '{_POSE_FIELDS}', with a unit quaternion")
        rows.append([stamp_s, *values])
    if not rows:
        raise PilotageError(f"{path} holds no poses")
    table = np.array(sorted(rows))
    poses = np.tile(np.eye(4), (len(table), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(table[:, 4:]).as_matrix(), table[:, 1:4]
    return Trajectory(table[:, 0], poses)


def write_trajectory(path: Path, trajectory: Trajectory) -> None:
    stamps_s, poses = trajectory
    table = np.c_[stamps_s, poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()]
    np.savetxt(path, table, fmt="%.6f", header=_POSE_FIELDS)


def _stamped_lines(path: Path) -> Iterator[tuple[str, float, str]]:
    """For each line that is no comment: where it is, its stamp, and the rest of it."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PilotageError(f"{path} is larger than the {MAX_FILE_BYTES // 10**6} MB that a list may be")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PilotageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise PilotageError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    for number, line in enumerate(text.splitlines(), 1):
        place, fields = f"{path}, line {number}", re.split(r"(?:^|\s)#", line)[0].strip().split(maxsplit=1)
        if len(fields) == 1:
            raise PilotageError(f"{place}: expected a timestamp, a space and more, not {fields[0][:40]!r}")
        if fields:
            yield place, _number(fields[0], place), fields[1]


def _number(text: str, place: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise PilotageError(f"{place}: {text[:40]!r} is not a number")
