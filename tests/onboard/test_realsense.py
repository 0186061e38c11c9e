"""The camera source, through the real library."""

import threading
import time
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pilotage.frame import Frame
from pilotage.mapping.view import Viewer
from pilotage_client.cameras.shot import CameraError
from pilotage_protocol.messages import FrameHeader
from tests.support.software_camera import SoftwareCamera, context_with, rs

# isort: split
from pilotage_client.cameras import realsense
from pilotage_client.cameras.recording import recorded_shots
from pilotage_client.cameras.sensors import Sensors

BAG = "recordings/realsense_single_depth_color_640x480.bag"
PERIOD_MS = 1000 / 15
DEPTH = np.arange(240 * 424, dtype=np.uint16).reshape(240, 424)
COLOUR = np.full((180, 320, 3), (10, 20, 30), np.uint8)


def modes(sizes, rates):
    return [(*size, rate) for size in sizes for rate in rates]


def sensors_of(camera):
    return Sensors(camera.device, lambda frame: round(frame.timestamp * 1e6), thinned=True)


def shots_of(camera, frames):
    """Each frame is a number and two pictures. It is shown once the one before has had time to arrive."""
    shots = []
    with sensors_of(camera) as sensors:
        for index, frame in enumerate(frames):
            camera.show(*frame, captured_ms=1000 + index * PERIOD_MS)
            shots.append(sensors.next_shot())
    return [shot for shot in shots if shot]


@pytest.mark.parametrize(
    ("usb", "depth_modes", "colour_modes", "expected"),
    [
        (
            "3.2",
            modes([(1280, 720), (848, 480), (640, 480), (424, 240)], [6, 15, 30, 60]),
            modes([(1920, 1080), (640, 480), (424, 240)], [6, 15, 30, 60]),
            "424x240 depth and 424x240 colour at 30 Hz",
        ),
        (
            "2.1",
            [(1280, 720, 6), (848, 480, 10), *modes([(640, 480), (480, 270)], [6, 15, 30])],
            modes([(640, 480), (424, 240)], [6, 15, 30]),
            "320x240 depth and 424x240 colour at 15 Hz",
        ),
        ("3.2", [(848, 480, 30)], [], "424x240 depth and no colour at 30 Hz"),
    ],
)
def test_the_mode_suits_the_bus(usb, depth_modes, colour_modes, expected):
    assert str(sensors_of(SoftwareCamera(depth_modes, colour_modes, usb)).calibration).endswith(expected)


def test_thinned_depth_keeps_its_geometry_and_the_devices_scale():
    camera = SoftwareCamera([(848, 480, 15)], [], depth_scale_m=0.0001)
    depth = np.zeros((480, 848), np.uint16)
    depth[100, 700] = 20_000
    shot = shots_of(camera, [(1, depth, None), (2, depth, None)])[-1]
    ((row, column),), lens = np.argwhere(shot.depth), shot.calibration.depth
    z = shot.depth[row, column] * shot.calibration.depth_scale_m
    intrinsics = camera.depth.get_stream_profiles()[0].as_video_stream_profile().get_intrinsics()
    ours = (column - lens.cx) / lens.fx * z, (row - lens.cy) / lens.fy * z, z
    assert ours == pytest.approx(rs.rs2_deproject_pixel_to_point(intrinsics, [700, 100], 2.0))


@pytest.mark.parametrize("model", ["brown_conrady", "inverse_brown_conrady", "modified_brown_conrady"])
def test_distortion_means_what_it_does_to_librealsense(model):
    import cv2

    camera = SoftwareCamera(distortion=(model, [-0.056, 0.066, -0.0007, 0.0009, -0.021]))
    lens = sensors_of(camera).calibration.colour
    point, matrix = [0.65, -0.35, 1.0], np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    ours = cv2.projectPoints(np.array([point]), np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion))
    intrinsics = camera.colour.get_stream_profiles()[0].as_video_stream_profile().get_intrinsics()
    assert ours[0].ravel() == pytest.approx(rs.rs2_project_point_to_pixel(intrinsics, point), abs=0.05)


def test_a_fisheye_is_refused():
    with pytest.raises(CameraError, match="kannala_brandt4, is not supported"):
        sensors_of(SoftwareCamera(distortion=("kannala_brandt4", [0.1, 0, 0, 0, 0])))


@pytest.mark.parametrize(("pixel_format", "rgb"), [("rgb8", (10, 20, 30)), ("bgr8", (30, 20, 10))])
def test_shots_may_be_kept_and_are_rgb(pixel_format, rgb):
    shots = shots_of(
        SoftwareCamera(colour_format=pixel_format), [(n, DEPTH + n, COLOUR) for n in range(1, 41)]
    )
    assert len(shots) > 35
    assert all(np.array_equal(shot.depth, DEPTH + shot.number) for shot in shots)
    assert tuple(shots[-1].colour[0, 0]) == rgb


def test_depth_goes_on_without_colour_rather_than_with_an_old_picture():
    shots = shots_of(SoftwareCamera(), [(n, DEPTH, COLOUR if n <= 4 else None) for n in range(1, 21)])
    assert shots[2].colour is not None
    late = [shot for shot in shots if shot.number > 4]
    assert len(late) >= 5
    assert all(shot.colour is None for shot in late)


def test_repeated_frames_are_dropped():
    shots = shots_of(SoftwareCamera(colour_modes=[]), [(n, DEPTH, None) for n in (1, 2, 3, 3, 2, 4)])
    assert [shot.number for shot in shots] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("domain", "captured_ago_ms", "arrived_ago_ms", "age_ms"),
    [
        ("global_time", 340, 300, 340),
        ("hardware_clock", 1e12, 300, 300),
        ("global_time", 3_600_000, 300, 400),
        ("global_time", -3_600_000, 300, 300),
        ("system_time", -60_000, -60_000, 0),
    ],
)
def test_stamps_are_on_the_monotonic_clock(monkeypatch, domain, captured_ago_ms, arrived_ago_ms, age_ms):
    camera, done = SoftwareCamera(colour_modes=[]), threading.Event()
    monkeypatch.setattr(rs, "context", context_with(camera))
    shown_ns = {}

    def feed():
        while not done.wait(0.05):
            number, now_ms = len(shown_ns) + 1, time.time() * 1e3
            shown_ns[number] = time.monotonic_ns()
            camera.show(number, DEPTH, None, now_ms - captured_ago_ms, domain, now_ms - arrived_ago_ms)

    feeder = threading.Thread(target=feed)
    with closing(realsense.live_shots(None, reset=False)) as shots:
        feeder.start()
        try:
            taken = [next(shots) for _ in range(5)]
        finally:
            done.set()
            feeder.join()
    errors_ms = [abs((shown_ns[shot.number] - shot.stamp_ns) * 1e-6 - age_ms) for shot in taken]
    assert min(errors_ms) < 15


@pytest.mark.parametrize(
    ("present", "wanted", "message"),
    [
        ([], None, "no RealSense is plugged in"),
        (["1", "2"], None, "one of 1, 2"),
        (["1"], "7", "no camera 7"),
    ],
)
def test_it_never_guesses_a_camera(monkeypatch, present, wanted, message):
    monkeypatch.setattr(rs, "context", context_with(*(SoftwareCamera(serial_number=n) for n in present)))
    with pytest.raises(CameraError, match=message):
        next(realsense.live_shots(wanted, reset=False))


def test_a_recording_gives_every_frame_on_one_clock(tmp_path):
    camera, path = SoftwareCamera(), tmp_path / "drive.db3"
    recorder = rs.recorder(str(path), camera.device)
    with Sensors(recorder, lambda frame: 0, thinned=False) as sensors:
        for n in range(1, 25):
            domain, origin_ms = ("hardware_clock", 5000) if n < 12 else ("global_time", 1.7e12)
            camera.show(n, DEPTH + n, COLOUR, origin_ms + n * PERIOD_MS, domain, 1.7e12 + n * PERIOD_MS)
            sensors.next_shot()
    del recorder, sensors
    shots = []
    for shot in recorded_shots(path):
        shots.append(shot)
        time.sleep(0.01)  # a slow reader loses nothing
    assert [shot.number for shot in shots] == list(range(1, 25))
    assert all(np.array_equal(shot.depth, DEPTH + shot.number) for shot in shots)
    assert sum(shot.colour is not None for shot in shots) >= 20
    assert np.diff([shot.stamp_ns for shot in shots]) == pytest.approx(PERIOD_MS * 1e6, rel=0.01)


@pytest.mark.parametrize("name", ["missing.bag", "text.bag", "text.db3"])
def test_a_bad_recording_is_named(tmp_path, name):
    if name != "missing.bag":
        (tmp_path / name).write_text("not a recording")
    with pytest.raises(CameraError, match=f"cannot play .*{name}"):
        next(recorded_shots(tmp_path / name))


def test_the_real_d435_recording(data):
    first, second = recorded_shots(data / BAG)
    assert str(first.calibration).endswith("640x480 depth and 640x480 colour at 6 Hz")
    assert first.calibration.depth_scale_m == 0.001
    assert (second.stamp_ns - first.stamp_ns) * 1e-9 == pytest.approx(1 / 6, abs=0.001)
    assert 0.5 < np.median(first.depth) * 0.001 < 3


def test_the_service_aligns_real_colour_as_librealsense_does(data):
    config, pipeline = rs.config(), rs.pipeline()
    config.enable_device_from_file(str(data / BAG), repeat_playback=False)
    profile = pipeline.start(config)
    profile.get_device().as_playback().set_real_time(False)
    frames = pipeline.wait_for_frames(30_000)
    depth, colour = (np.array(f.get_data()) for f in (frames.get_depth_frame(), frames.get_color_frame()))
    theirs = np.array(rs.align(rs.stream.depth).process(frames).get_color_frame().get_data())[1::2, 1::2]
    extrinsics = profile.get_stream(rs.stream.depth).get_extrinsics_to(profile.get_stream(rs.stream.color))
    pipeline.stop()
    camera = list(recorded_shots(data / BAG))[0].calibration.mounted(height_m=1)  # noqa: RUF015

    moved = Rotation.from_rotvec(camera.colour.rotation_rad).apply([1, 2, 3]) + camera.colour.translation_m
    assert moved == pytest.approx(rs.rs2_transform_point_to_point(extrinsics, [1, 2, 3]), abs=1e-5)
    ours = Viewer(camera).view(Frame(FrameHeader(sequence=0, stamp_ns=0), depth, colour)).detail.colour
    coloured = theirs.any(axis=-1)

    def difference(shift):
        return np.abs(np.roll(ours, shift, (0, 1)).astype(int) - theirs)[coloured].mean()

    assert difference((0, 0)) < min(map(difference, [(0, 2), (0, -2), (2, 0), (-2, 0)]))
