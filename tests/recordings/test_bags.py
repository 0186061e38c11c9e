import json
import struct

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from pilotage.cli.main import main
from pilotage.evaluation.slam import slam
from pilotage.geometry import Pose2, base_from_optical
from pilotage.recordings.opening import open_recording
from pilotage.recordings.tum_text import read_trajectory
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from tests.support.tracking import FURNISHED

START_NS = 1_700_000_000 * 10**9
POSES = [Pose2(1 + 0.05 * i, 0.002 * i**2, 0.03 * i) for i in range(8)]
VIEWS = [SimulatedRobot(FURNISHED, pose, seed=index).observe() for index, pose in enumerate(POSES)]
DEPTH, COLOUR = VIEWS[0]
K = np.array([192.0, 0, 159.5, 0, 192, 119.5, 0, 0, 1])
CALIBRATION = (
    "image_width: {}\nimage_height: 240\ncamera_matrix: {{data: [192, 0, 159.5, 0, 192, 119.5, 0, 0, 1]}}\n"
)


class BagMaker:
    """A name that ends in .bag makes ROS 1; any other makes a ROS 2 folder, in MCAP if it says so."""

    def __init__(self, path):
        self.path, self._ros1, self._connections = path, path.suffix == ".bag", {}
        self._store = get_typestore(Stores.ROS1_NOETIC if self._ros1 else Stores.ROS2_JAZZY)
        if self._ros1:
            name = "tf2_msgs/msg/TFMessage"
            self._store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
            self._writer = rosbag1.Writer(path)
        else:
            plugin = rosbag2.StoragePlugin.MCAP if "mcap" in path.name else rosbag2.StoragePlugin.SQLITE3
            self._writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        self._recorded_ns = START_NS + 10**12

    def __enter__(self):
        self._writer.open()
        return self

    def __exit__(self, *exception):
        self._writer.close()

    def raw(self, topic, pixels, encoding, padding=0, **header):
        rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
        layout = *pixels.shape[:2], encoding, pixels.dtype.byteorder == ">", rows.shape[1], rows.ravel()
        self._write(topic, "sensor_msgs/Image", self._header(**header), *layout)

    def compressed(self, topic, description, data, **header):
        content = np.frombuffer(data, np.uint8)
        self._write(topic, "sensor_msgs/CompressedImage", self._header(**header), description, content)

    def info(self, topic, k=K, distortion=(), projection=None, **header):
        projection = np.c_[(k if projection is None else projection).reshape(3, 3), np.zeros(3)].ravel()
        region = self._make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        lens = (
            240,
            320,
            "plumb_bob",
            np.array(distortion, float),
            k,
            np.eye(3).ravel(),
            projection,
            0,
            0,
            region,
        )
        self._write(topic, "sensor_msgs/CameraInfo", self._header(**header), *lens)

    def link(self, parent, child, shift, turn=(0, 0, 0)):
        parts = (
            self._make("geometry_msgs/Vector3", *shift),
            self._make("geometry_msgs/Quaternion", *Rotation.from_rotvec(turn).as_quat()),
        )
        transform = self._make("geometry_msgs/Transform", *parts)
        link = self._make("geometry_msgs/TransformStamped", self._header(frame=parent), child, transform)
        self._write("/tf_static", "tf2_msgs/TFMessage", [link])

    def _header(self, at_s=0.0, frame="optical"):
        stamp = self._make("builtin_interfaces/Time", *divmod(START_NS + round(at_s * 1e9), 10**9))
        return self._make("std_msgs/Header", *[0] * self._ros1, stamp, frame)

    def _make(self, kind, *fields):
        return self._store.types[kind.replace("/", "/msg/")](*fields)

    def _write(self, topic, kind, *fields):
        message = self._make(kind, *fields)
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, message.__msgtype__, typestore=self._store
            )
        serialise = self._store.serialize_ros1 if self._ros1 else self._store.serialize_cdr
        self._recorded_ns += 1000
        self._writer.write(
            self._connections[topic], self._recorded_ns, serialise(message, message.__msgtype__)
        )


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def rvl(image):
    nibbles, previous = [], 0

    def put(number):
        while number > 7:
            nibbles.append(8 + number % 8)
            number //= 8
        nibbles.append(number)

    edges = np.flatnonzero(np.diff(np.r_[False, image.ravel() > 0, False]))
    runs = [*np.split(image.ravel(), edges), []]
    for zeros, readings in zip(runs[::2], runs[1::2], strict=True):
        put(len(zeros))
        put(len(readings))
        for reading in map(int, readings):
            put(2 * (reading - previous) if reading >= previous else 2 * (previous - reading) - 1)
            previous = reading
    digits = "".join(f"{nibble:x}" for nibble in nibbles) + "0" * (-len(nibbles) % 8)
    words = [int(digits[at : at + 8], 16) for at in range(0, len(digits), 8)]
    return np.array([*image.shape[::-1], *words], "<u4").tobytes()


def inverse_depth(depth_m):
    gain, offset = 10100, -1009
    with np.errstate(divide="ignore"):
        levels = np.where(depth_m > 0, np.rint(gain / depth_m + offset), 0).astype(np.uint16)
    return struct.pack("<iff", 0, gain, offset) + png(levels)


@pytest.mark.parametrize("name", ["one.bag", "sqlite", "mcap", "mcap/*.mcap", "sqlite/*.db3"])
def test_tracks_a_bag_with_no_option(tmp_path, capsys, name):
    with BagMaker(tmp_path / name.split("/")[0]) as bag:
        bag.info("/camera/depth/camera_info")
        for index, (depth, colour) in enumerate(VIEWS):
            bag.raw("/camera/depth/image_raw", depth, "16UC1", at_s=index / 10)
            bag.raw("/camera/ir/image_raw", depth // 9, "mono16", at_s=index / 10)
            bag.raw("/camera/infra1/image_raw", colour[..., 0].copy(), "mono8", at_s=index / 10)
            bag.raw("/camera/rgb/image_raw", colour, "rgb8", at_s=index / 10 + 0.01)
            bag.raw("/rear/image_raw", colour, "rgb8", at_s=index / 10, frame="rear")
    assert (
        main(["slam", str(next(tmp_path.glob(name))), "--json", "--trajectory", str(tmp_path / "out")]) == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["frames"], result["colour_frames"], result["lost_frames"]) == (8, 8, 0)
    stamps_s, poses = read_trajectory(tmp_path / "out")
    truth = np.array([pose.matrix() @ base_from_optical(STANDARD_CAMERA) for pose in POSES])
    assert stamps_s - START_NS / 1e9 == pytest.approx(np.arange(8) / 10, abs=1e-5)
    assert truth[0] @ poses == pytest.approx(truth, abs=0.02)


METRES = np.where(DEPTH > 0, DEPTH / 1000, np.resize([np.nan, np.inf, -np.inf], DEPTH.shape)).astype(
    np.float32
)
DEPTH_FORMS = {
    "padded": (0, lambda bag: bag.raw("/d/image", DEPTH, "mono16", padding=6)),
    "big-endian": (0, lambda bag: bag.raw("/d/image", DEPTH.astype(">u2"), "16UC1")),
    "metres": (0, lambda bag: bag.raw("/d/image", METRES, "32FC1")),
    "png": (0, lambda bag: bag.compressed("/d/image/compressed", "16UC1; png compressed ", png(DEPTH))),
    "depth png": (
        0,
        lambda bag: bag.compressed(
            "/d/image/compressedDepth", "16UC1; compressedDepth png", bytes(12) + png(DEPTH)
        ),
    ),
    "rvl": (
        0,
        lambda bag: bag.compressed(
            "/d/image/compressedDepth", "16UC1; compressedDepth rvl", bytes(12) + rvl(DEPTH)
        ),
    ),
    "inverse": (
        3,
        lambda bag: bag.compressed(
            "/d/image/compressedDepth", "32FC1; compressedDepth", inverse_depth(DEPTH / 1000)
        ),
    ),
}


@pytest.mark.parametrize("form", DEPTH_FORMS)
def test_every_form_of_depth_gives_the_same_millimetres(tmp_path, form):
    within, write = DEPTH_FORMS[form]
    with BagMaker(tmp_path / "a.bag") as bag:
        bag.info("/d/camera_info")
        write(bag)
    recording = open_recording(bag.path)
    (frame,) = recording
    assert recording.camera.depth_scale_m == 0.001 and frame.depth.dtype == np.uint16
    assert np.abs(frame.depth.astype(int) - DEPTH).max() <= within


@pytest.mark.parametrize("form", ["rgb8", "bgr8", "bgra8", "bayer_rggb8", "bayer_grbg8", "yuv422", "jpeg"])
def test_every_form_of_colour_gives_rgb(tmp_path, form):
    red, green, blue = 200, 120, 40
    tiles = {
        "rgb8": [[(red, green, blue)]],
        "bgra8": [[(blue, green, red, 255)]],
        "bayer_rggb8": [[[red], [green]], [[green], [blue]]],
        "bayer_grbg8": [[[green], [red]], [[blue], [green]]],
        "yuv422": [[(81, 132), (169, 132)]],
    }
    tile = np.array(tiles.get(form, [[(blue, green, red)]]), np.uint8)
    pixels = np.tile(tile, (240 // tile.shape[0], 320 // tile.shape[1], 1))
    with BagMaker(tmp_path / "a.bag") as bag:
        bag.info("/d/camera_info")
        bag.raw("/d/image", DEPTH, "16UC1")
        if form == "jpeg":
            bag.compressed(
                "/c/image/compressed", "rgb8; jpeg compressed bgr8", cv2.imencode(".jpg", pixels)[1]
            )
        else:
            bag.raw("/c/image", pixels, form)
    (frame,) = open_recording(bag.path)
    assert frame.colour[100, 100].tolist() == pytest.approx([red, green, blue], abs=3)


def test_depth_gets_the_nearest_colour_and_disorder_is_left_out(tmp_path):
    with BagMaker(tmp_path / "a.bag") as bag:
        bag.info("/d/camera_info")
        for at_s in (0, 0.1, 0.1, 0.05, 0.2, 0.3, 0.5):
            bag.raw("/d/image", DEPTH, "16UC1", at_s=at_s)
        for at_ms in (60, 90, 90, 120, 230, 280):
            bag.raw("/c/image", np.full((240, 320), at_ms // 10, np.uint8), "mono8", at_s=at_ms / 1000)
    frames = list(open_recording(bag.path))
    assert [frame.stamp_s for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.5])
    assert [frame.colour is not None and frame.colour[0, 0, 0] for frame in frames] == [
        False,
        9,
        23,
        28,
        False,
    ]


def test_a_separate_colour_camera_is_placed_by_the_transforms(tmp_path):
    with BagMaker(tmp_path / "two") as bag:
        bag.link("body", "optical", (0.1, 0, 0), (0, 0, np.pi / 2))
        bag.link("/body", "mount", (0.1, 0.02, 0), (0, 0, np.pi / 2))
        bag.link("mount", "colour", (0.01, 0, 0), (0, 0.02, 0))
        bag.info("/depth/camera_info")
        bag.info("/color/camera_info", K * [1.5, 1, 1, 1, 1.5, 1, 1, 1, 1], (0.1, 0, 0, 0, 0), frame="colour")
        bag.raw("/depth/image_raw", DEPTH, "16UC1")
        bag.raw("/color/image_raw", COLOUR, "rgb8", frame="colour")
    lens = open_recording(bag.path).camera.colour
    assert (lens.fx, lens.distortion[0]) == (288, 0.1)
    assert lens.translation_m == pytest.approx((-0.03, 0, -0.0006), abs=1e-4)
    assert lens.rotation_rad == pytest.approx((0, -0.02, 0))
    assert next(iter(open_recording(bag.path, colour_topic="none"))).colour is None


def test_lens_distortion_is_undone_unless_ros_has_done_it(tmp_path):
    distortion = (-0.25, 0.06, 0.001, 0, 0)
    pixels = np.indices((320, 240), np.float32).T.reshape(-1, 1, 2).copy()
    sources = cv2.undistortPoints(pixels, K.reshape(3, 3), np.array(distortion), P=K.reshape(3, 3))
    with BagMaker(tmp_path / "a.bag") as bag:
        bag.info("/depth/camera_info", distortion=distortion, projection=K * [0.9, 1, 1, 1, 0.9, 1, 1, 1, 1])
        bag.raw("/depth/image_rect", DEPTH, "16UC1")
        for index, (depth, colour) in enumerate(VIEWS):
            for topic, image, kind in (("/depth/image_raw", depth, "16UC1"), ("/rgb/image", colour, "rgb8")):
                bent = cv2.remap(image, sources.reshape(240, 320, 2), None, cv2.INTER_NEAREST)
                bag.raw(topic, bent, kind, at_s=index / 10)
    rectified = open_recording(bag.path, depth_topic="/depth/image_rect").camera
    assert (rectified.fx, rectified.distortion) == (pytest.approx(172.8), ())

    def error_m(**options):
        slam(bag.path, depth_topic="/depth/image_raw", trajectory=tmp_path / "out", **options)
        first, last = (pose.matrix() @ base_from_optical(STANDARD_CAMERA) for pose in (POSES[0], POSES[-1]))
        return np.linalg.norm((first @ read_trajectory(tmp_path / "out")[1][-1] - last)[:3, 3])

    (tmp_path / "pinhole.yaml").write_text(CALIBRATION.format(320))
    assert error_m() < 0.015 < error_m(camera=tmp_path / "pinhole.yaml")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "several depth topics; give --depth-topic one of /back/depth/image, /cut/depth/image, /front"),
        ({"depth_topic": "/front/rgb"}, "no depth images on '/front/rgb'; it has /back"),
        ({"depth_topic": "/odd"}, "'64FC4' is not supported"),
        ({"depth_topic": "/front/depth/image"}, "several colour topics"),
        ({"depth_topic": "/back/depth/image"}, "no camera_info for /back/depth/image.*--camera"),
        ({"depth_topic": "/back/depth/image", "colour_topic": "/front/rgb"}, "not registered"),
        ({"depth_topic": "front/depth/image", "colour_topic": "none"}, "jump back at message 2"),
        ({"depth_topic": "/cut/depth/image", "colour_topic": "none"}, "is 320x100, but the calibration"),
        ({"run": 1}, "takes no --run"),
    ],
)
def test_what_is_unclear_or_wrong_is_named(tmp_path, options, cause):
    with BagMaker(tmp_path / "a.bag") as bag:
        bag.info("/front/camera_info")
        bag.raw("/front/depth/image", DEPTH, "16UC1", at_s=5)
        bag.raw("/front/depth/image", DEPTH, "16UC1", at_s=1)
        bag.raw("/front/rgb", COLOUR, "rgb8")
        bag.raw("/front/mono", COLOUR[..., 0].copy(), "mono8")
        bag.raw("/back/depth/image", DEPTH, "16UC1", frame="back")
        bag.raw("/cut/depth/image", DEPTH, "16UC1")
        bag.raw("/cut/depth/image", DEPTH[:100], "16UC1", at_s=1)
        bag.raw("/odd", DEPTH, "64FC4")
    with pytest.raises(PilotageError, match=cause):
        list(open_recording(bag.path, **options))


@pytest.mark.parametrize("name", ["a.bag", "a.db3", "a.mcap", "a.txt", "metadata.yaml"])
def test_a_file_that_is_no_recording_is_named(tmp_path, name):
    (tmp_path / name).write_text("some words\n")
    with pytest.raises(PilotageError, match=r"as a ROS bag|is no recording"):
        open_recording(tmp_path if name == "metadata.yaml" else tmp_path / name)


def test_a_bag_that_lost_its_metadata_points_to_its_file(tmp_path):
    with BagMaker(tmp_path / "cut") as bag:
        bag.raw("/d/image", DEPTH, "16UC1")
    (bag.path / "metadata.yaml").unlink()
    with pytest.raises(PilotageError, match=r"give one file, such as .*\.db3"):
        open_recording(bag.path)


def test_the_trajectory_never_replaces_the_recording(tmp_path):
    with BagMaker(tmp_path / "a.bag") as bag:
        bag.info("/d/camera_info")
        bag.raw("/d/image", DEPTH, "16UC1")
    with pytest.raises(PilotageError, match="would replace"):
        slam(bag.path, trajectory=bag.path)
    assert slam(bag.path)["frames"] == 1


def test_real_bags_in_three_transports_hold_one_image(data, tmp_path):
    (tmp_path / "camera.yaml").write_text(CALIBRATION.format(424))
    paths = [data / "recordings" / f"ctu_{form}.bag" for form in ("raw", "compressed", "compressedDepth")]
    raw, compressed, depth_only = (
        next(iter(open_recording(p, camera=tmp_path / "camera.yaml"))) for p in paths
    )
    assert raw.colour is None, "no camera of the three is placed"
    assert np.count_nonzero(raw.depth) > 10_000 and np.array_equal(compressed.depth, raw.depth)
    assert np.array_equal(depth_only.depth, np.where(raw.depth > 10_000, 0, raw.depth))
    assert slam(paths[2], camera=tmp_path / "camera.yaml")["frames"] == 1
