"""Tracking and mapping beside Open3D's dense SLAM: CPU time a frame, and error.

    python benchmarks/tracking.py TUM_FOLDER... [--depth-scale 5000] [--json]

Both get the same decoded frames, one thread, 160x120 working images and 2 cm voxels. Open3D's other settings
are those of its own dense SLAM example. Shrinking its images is not counted; shrinking ours is.
"""

import argparse
import json
import time
from pathlib import Path

from pilotage.cli.process import reserve_cores

reserve_cores()

import numpy as np  # noqa: E402
import open3d as o3d  # noqa: E402

from pilotage.evaluation.slam import absolute_error_m, track  # noqa: E402
from pilotage.mapping.blocks import VOXEL_M  # noqa: E402
from pilotage.mapping.pinhole import Pinhole  # noqa: E402
from pilotage.recordings.tum import TumRecording  # noqa: E402
from pilotage.recordings.tum_text import Trajectory  # noqa: E402

NEAREST_M, FURTHEST_M, MATCH_WITHIN_M, TRUNCATION_VOXELS = 0.1, 3.0, 0.07, 8.0
TIME_LIMIT_S = 120.0


def run_pilotage(camera, frames):
    track(camera, frames[:5])
    poses, states, cpu_s = track(camera, frames)
    return poses, states.count("lost"), cpu_s


def run_open3d(camera, frames):
    """A frame that it fails to track keeps the pose before. It stops at the time limit."""
    slam, device = o3d.t.pipelines.slam, o3d.core.Device("CPU:0")
    stride, units = max(1, round(camera.width / 160)), 1 / camera.depth_scale_m
    pinhole = Pinhole(camera.fx, camera.fy, camera.cx, camera.cy).decimated(stride, 0)
    size, intrinsics = frames[0].depth[::stride, ::stride].shape, o3d.core.Tensor(pinhole.matrix())
    pose = o3d.core.Tensor(np.eye(4))
    model = slam.Model(VOXEL_M, 16, 10_000, pose, device)
    seen, rendered = slam.Frame(*size, intrinsics, device), slam.Frame(*size, intrinsics, device)
    poses, lost, cpu_s = [], 0, 0.0
    for index, frame in enumerate(frames):
        colour = np.zeros((*frame.depth.shape, 3), np.uint8) if frame.colour is None else frame.colour
        for name, image in (("depth", frame.depth), ("color", colour)):
            seen.set_data_from_image(name, o3d.t.geometry.Image(image[::stride, ::stride].copy()))
        started_s = time.process_time()
        try:
            if index:
                step = model.track_frame_to_model(seen, rendered, units, FURTHEST_M, MATCH_WITHIN_M)
                pose = pose @ step.transformation
        except RuntimeError:
            lost += 1
        model.update_frame_pose(index, pose)
        model.integrate(seen, units, FURTHEST_M, TRUNCATION_VOXELS)
        model.synthesize_model_frame(rendered, units, NEAREST_M, FURTHEST_M, TRUNCATION_VOXELS, False)
        cpu_s += time.process_time() - started_s
        poses.append(pose.numpy().copy())
        if cpu_s > TIME_LIMIT_S:
            break
    return np.array(poses), lost, cpu_s


def measure(folder, depth_scale):
    recording = TumRecording(folder, depth_units_per_m=depth_scale)
    frames = list(recording)
    for name, run in (("pilotage", run_pilotage), ("open3d", run_open3d)):
        poses, lost, cpu_s = run(recording.camera, frames)
        estimate = Trajectory(recording.stamps_s[: len(poses)], poses)
        yield {
            "recording": folder.name,
            "tracker": name,
            "frames": len(poses),
            "lost_frames": lost,
            "ate_m": recording.truth and absolute_error_m(estimate, recording.truth),
            "cpu_ms_per_frame": 1000 * cpu_s / len(poses),
        }


def mean_ms(rows, tracker):
    own = [row for row in rows if row["tracker"] == tracker]
    return np.average([row["cpu_ms_per_frame"] for row in own], weights=[row["frames"] for row in own])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="TUM_FOLDER")
    parser.add_argument("--depth-scale", type=float, metavar="UNITS_PER_M")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
    o3d.utility.set_max_threads(1)
    rows = [row for folder in options.folders for row in measure(folder, options.depth_scale)]
    speed_up = mean_ms(rows, "open3d") / mean_ms(rows, "pilotage")
    if options.json:
        print(json.dumps({"runs": rows, "speed_up": speed_up}))
        return
    for line in (rows[0].keys(), *(row.values() for row in rows)):
        print(*(f"{cell:<16.4g}" if isinstance(cell, float) else f"{cell!s:<16}" for cell in line))
    print(f"Pilotage takes 1/{speed_up:.1f} of Open3D's CPU time a frame")


if __name__ == "__main__":
    main()
