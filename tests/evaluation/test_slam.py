import json

import cv2
import numpy as np
import pytest

from pilotage.cli.main import main
from pilotage.evaluation.slam import absolute_error_m, slam
from pilotage.geometry import Pose2, base_from_optical
from pilotage.recordings.tum_text import Trajectory, read_trajectory, write_trajectory
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from tests.support.tracking import FURNISHED

FRAMES = 12


@pytest.fixture
def folder(tmp_path):
    """A simulated recording in the TUM layout."""
    stamps_s, poses = (
        1.3e9 + np.arange(FRAMES) / 10,
        [Pose2(1 + 0.05 * i, 0.002 * i**2, 0.03 * i) for i in range(FRAMES)],
    )
    for index, pose in enumerate(poses):
        depth, colour = SimulatedRobot(FURNISHED, pose, seed=index).observe()
        cv2.imwrite(str(tmp_path / f"depth {index}.png"), depth * 5)
        cv2.imwrite(str(tmp_path / f"rgb {index}.png"), colour[..., ::-1])
    for kind in ("depth", "rgb"):
        (tmp_path / f"{kind}.txt").write_text(
            "".join(f"{t:.6f} {kind} {i}.png\n" for i, t in enumerate(stamps_s))
        )
    truth = np.array([pose.matrix() @ base_from_optical(STANDARD_CAMERA) for pose in poses])
    write_trajectory(tmp_path / "groundtruth.txt", Trajectory(stamps_s, truth))
    (tmp_path / "camera.yaml").write_text(
        "image_width: 320\nimage_height: 240\ncamera_matrix: {data: [192, 0, 159.5, 0, 192, 119.5, 0, 0, 1]}"
    )
    return tmp_path


def test_the_command_reports_and_writes_camera_to_world(folder, capsys):
    assert main(["slam", str(folder), "--trajectory", str(folder / "out.txt"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["frames"], result["lost_frames"]) == (FRAMES, 0)
    assert result["ate_m"] < 0.01 and result["compute_cpu_ms_per_frame"] > 0
    written, truth = read_trajectory(folder / "out.txt"), read_trajectory(folder / "groundtruth.txt")
    assert np.array_equal(written.stamps_s, truth.stamps_s)
    assert truth.world_from_optical[0] @ written.world_from_optical == pytest.approx(
        truth.world_from_optical, abs=0.02
    )


def test_ground_truth_and_colour_are_optional_and_truth_changes_no_pose(folder):
    (folder / "rgb.txt").unlink()
    assert slam(folder, trajectory=folder / "with.txt")["ate_m"] < 0.01
    (folder / "groundtruth.txt").unlink()
    assert slam(folder, trajectory=folder / "without.txt")["ate_m"] is None
    assert (folder / "with.txt").read_text() == (folder / "without.txt").read_text()


def test_lists_read_the_same_as_people_save_them(folder):
    clean = slam(folder)["ate_m"]
    for name in ("depth.txt", "rgb.txt", "groundtruth.txt"):
        lines = [f" {line}\t# a note" for line in reversed((folder / name).read_text().splitlines())]
        (folder / name).write_bytes("\r\n\r\n".join(["# heading", *lines]).encode("utf-8-sig"))
    assert slam(folder)["ate_m"] == clean


def test_frames_that_are_not_tracked_count_in_the_error(folder):
    for index in range(2, FRAMES):
        cv2.imwrite(str(folder / f"depth {index}.png"), np.zeros((240, 320), np.uint16))
    result = slam(folder)
    assert result["lost_frames"] + result["degraded_frames"] == FRAMES - 2 and result["ate_m"] > 0.05


def test_the_error_is_taken_after_rigid_alignment_without_scaling():
    true = np.array([Pose2(x, y).matrix() for x, y in [(1, 0), (0, 1), (-1, 0), (0, -1)]])
    larger = true.copy()
    larger[:, :3, 3] *= 1.1
    estimate = Trajectory(np.arange(4.0), Pose2(3, 4, 1).matrix() @ larger)
    assert absolute_error_m(estimate, Trajectory(np.arange(4.0), true)) == pytest.approx(0.1)
    assert absolute_error_m(estimate, Trajectory(np.arange(4.0) + 0.5, true)) is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("depth.txt", None, "no depth.txt"),
        ("depth.txt", b"# nothing\n", "lists no images"),
        ("depth.txt", b"1,5 a.png\n", "line 1: '1,5' is not a number"),
        ("depth.txt", b"1 rgb 0.png\n", "16-bit"),
        ("camera.yaml", None, "--camera"),
        (
            "camera.yaml",
            b"{image_width: 64, image_height: 48, camera_matrix: {data: [50,0,32,0,50,24,0,0,1]}}",
            "320x240",
        ),
        ("depth 3.png", None, "cannot read the image"),
        ("rgb 3.png", b"", "not an image"),
        ("groundtruth.txt", b"1 2 3\n", "line 1: expected"),
    ],
)
def test_a_bad_recording_names_its_cause(folder, name, content, cause):
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)
    with pytest.raises(PilotageError, match=cause):
        slam(folder)


@pytest.mark.parametrize(
    ("name", "depth_scale", "limit_m"),
    [("fr1_xyz", 5000, 0.015), ("fr1_rpy", 5000, 0.025), ("hololens_walk", 1000, 0.05)],
)
def test_tracks_real_recordings(data, name, depth_scale, limit_m):
    result = slam(data / "rgbd" / name, depth_scale=depth_scale)
    assert result["lost_frames"] == 0 and result["ate_m"] < limit_m
