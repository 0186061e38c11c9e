"""Trajectory files of a camera that drives up and down a room, and loses track in one patch of it."""

import numpy as np

from pilotage.geometry import Pose2, base_from_optical
from pilotage.recordings.tum_text import Trajectory, write_trajectory
from pilotage.sim.standard import STANDARD_CAMERA

PATCH = (1.0, -0.3)


def write_logs(folder):
    """The estimate is in a frame of its own, and at another rate than the reference."""
    random, stamps_s, truth, estimate = np.random.default_rng(0), [], [], []
    for lane, y in enumerate(np.arange(-1.8, 1.9, 0.15)):
        slip = np.zeros(2)
        for frame, x in enumerate(np.arange(-2, 3.5, 0.025)[:: -1 if lane % 2 else 1]):
            slip += random.normal(0, 0.05 if abs(np.subtract((x, y), PATCH)).max() < 0.4 else 0.0005, 2)
            stamps_s.append(1.7e9 + 20 * lane + frame / 20)
            truth.append(Pose2(x, y, np.pi * (lane % 2)))
            estimate.append(Pose2(5, 5, 2).compose(Pose2(*(slip + truth[-1][:2]), truth[-1].yaw)))
    for name, poses, every in (("estimate", estimate, 3), ("reference", truth, 1)):
        optical = np.array([pose.matrix() for pose in poses]) @ base_from_optical(STANDARD_CAMERA)
        write_trajectory(folder / f"{name}.txt", Trajectory(np.array(stamps_s)[::every], optical[::every]))
    return str(folder / "estimate.txt"), str(folder / "reference.txt")
