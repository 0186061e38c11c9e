import time

import numpy as np
import pytest

from pilotage_client import ColourLens, FrameError, RobotError
from pilotage_protocol.images import decode_colour, decode_depth
from pilotage_protocol.messages import Ack, FrameHeader, Heartbeat
from tests.client.bench import CAMERA, DEPTH

ORANGE = np.full((48, 64, 3), (250, 120, 10), np.uint8)


def test_every_field_arrives_from_numpy_values_and_lists(robot, router):
    stamp_ns = time.monotonic_ns()
    frame = router.frame(
        robot,
        DEPTH,
        ORANGE,
        odometry=np.array([1, 2, 3], np.float32),
        stamp_ns=np.int64(stamp_ns),
        frame_number=np.uint32(7),
        pan_rad=np.float32(0.5),
        reference_pose=[4, np.float64(5), np.int16(6)],
    )
    assert (frame.stamp_ns, frame.frame_number, frame.pan_rad) == (stamp_ns, 7, 0.5)
    assert (frame.odometry, frame.reference_pose) == ((1, 2, 3), (4, 5, 6))
    np.testing.assert_array_equal(decode_depth(router.images[0], CAMERA), DEPTH)
    np.testing.assert_allclose(decode_colour(router.images[1], CAMERA), ORANGE.astype(int), atol=3)


@pytest.mark.parametrize(
    "depth", [np.asfortranarray(DEPTH), DEPTH.repeat(2, axis=1)[:, ::2], DEPTH.astype(">u2"), DEPTH / 1000]
)
def test_the_layout_of_an_image_does_not_matter(robot, router, depth):
    router.frame(robot, depth, ORANGE[..., ::-1])
    np.testing.assert_array_equal(decode_depth(router.images[0], CAMERA), DEPTH)
    np.testing.assert_allclose(decode_colour(router.images[1], CAMERA)[0, 0], (10, 120, 250), atol=3)


def test_metres_that_do_not_fit_become_no_reading(robot, router):
    depth = np.ones((48, 64))
    depth[0, :8] = np.nan, np.inf, -np.inf, -1.0, 65.6, 1e300, 65.535, 1.2346
    router.frame(robot, depth)
    assert decode_depth(router.images[0], CAMERA)[0, :9].tolist() == [0] * 6 + [65535, 1235, 1000]
    assert router.images[1] == b""


def test_the_caller_may_reuse_its_buffers_at_once(robot, router):
    router.acknowledges = False
    router.frame(robot)
    router.frame(robot)
    depth, colour = DEPTH.copy(), ORANGE.copy()
    robot.send(depth, colour)
    depth[:], colour[:] = 0, 0
    router.say(Ack(sequence=1))
    router.expect(FrameHeader)
    np.testing.assert_array_equal(decode_depth(router.images[0], CAMERA), DEPTH)
    assert decode_colour(router.images[1], CAMERA)[0, 0, 0] > 240


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"depth": None}, "depth is missing"),
        ({"depth": DEPTH.T}, r"shape \(64, 48\).*\(48, 64\)"),
        ({"depth": DEPTH.astype(np.int32)}, "depth is int32"),
        ({"colour": ORANGE / 255}, "colour is float64"),
        ({"colour": ORANGE[..., 0]}, "colour has shape"),
        ({"odometry": (0, float("nan"), 0)}, "odometry.1"),
        ({"odometry": (0, 0)}, "odometry.2"),
        ({"frame_number": -1}, "frame_number"),
        ({"stamp_ns": time.time_ns()}, "in the future"),
        ({"stamp_ns": time.monotonic_ns() - 100 * 10**9}, "s old"),
        ({"stamp_ns": float("nan")}, "stamp_ns"),
    ],
)
def test_a_bad_frame_is_named_and_the_robot_carries_on(robot, router, arguments, cause):
    with pytest.raises(FrameError, match=cause):
        robot.send(**{"depth": DEPTH, **arguments})
    assert router.frame(robot).sequence == 0


def test_a_stamp_neither_leads_the_clock_nor_goes_back(robot, router):
    ahead_ns = time.monotonic_ns() + 45_000_000
    robot.send(DEPTH, stamp_ns=ahead_ns)
    sent_ns = time.monotonic_ns()
    frame = router.expect(FrameHeader)
    assert frame.stamp_ns <= sent_ns
    robot.send(DEPTH, stamp_ns=frame.stamp_ns - 1)
    assert router.frames_within(0.1) == []


def test_colour_follows_its_own_calibration(make_robot, router):
    lens = ColourLens(width=32, height=32, fx=30, fy=30, cx=15.5, cy=15.5)
    with make_robot(camera=CAMERA.model_copy(update={"colour": lens})) as robot:
        router.expect(Heartbeat)
        router.frame(robot, DEPTH, ORANGE[:32, :32])
    assert decode_colour(router.images[1], lens).shape == (32, 32, 3)


def test_an_external_pose_is_refused_rather_than_ignored(make_robot, robot):
    with pytest.raises(FrameError, match="pose is not supported"):
        robot.send(DEPTH, pose=(1, 2, 3))
    with pytest.raises(RobotError, match="camera=None"):
        make_robot(camera=None)
