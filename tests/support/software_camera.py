"""The real pyrealsense2 with a software device in place of a camera."""

import contextlib
import ctypes
import importlib
import os
import pickle
import threading
import time
from pathlib import Path
from types import SimpleNamespace


def librealsense():
    """The library. CI must have it."""
    try:
        return importlib.import_module("pyrealsense2")
    except ImportError as error:
        import pytest

        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs pyrealsense2: {error}", allow_module_level=True)


rs = librealsense()
DEPTH_MODES = [(424, 240, 15)]
COLOUR_MODES = [(320, 180, 15)]
FOCAL_PER_WIDTH = {rs.stream.depth: 0.5, rs.stream.color: 0.72}
COLOUR_LEFT_M = 0.015


class SoftwareCamera:
    """Modes are (width, height, rate). The colour lens is narrower than the depth one, and beside it."""

    def __init__(
        self,
        depth_modes=DEPTH_MODES,
        colour_modes=COLOUR_MODES,
        usb="3.2",
        serial_number="0123",
        depth_scale_m=0.001,
        colour_format="rgb8",
        distortion=("none", [0] * 5),
    ):
        self.device = device = rs.software_device()
        device.register_info(rs.camera_info.name, "Software D435")
        device.register_info(rs.camera_info.serial_number, serial_number)
        device.register_info(rs.camera_info.usb_type_descriptor, usb)
        self.depth, self.colour = device.add_sensor("Stereo Module"), device.add_sensor("RGB Camera")
        self.depth.add_read_only_option(rs.option.depth_units, depth_scale_m)
        self._depth_scale_m, self._count = depth_scale_m, 0
        depths = [self._add(self.depth, rs.stream.depth, "z16", 2, mode) for mode in depth_modes]
        beside = rs.extrinsics()
        beside.rotation, beside.translation = [1, 0, 0, 0, 1, 0, 0, 0, 1], [COLOUR_LEFT_M, 0, 0]
        for mode in colour_modes:
            colour = self._add(self.colour, rs.stream.color, colour_format, 3, mode, distortion)
            for depth in depths:
                depth.register_extrinsics_to(colour, beside)
        device.create_matcher(rs.matchers.default)

    def _add(self, sensor, kind, pixel_format, pixel_bytes, mode, distortion=("none", [0] * 5)):
        width, height, rate_hz = mode
        lens = rs.intrinsics()
        lens.width, lens.height, lens.ppx, lens.ppy = width, height, (width - 1) / 2, (height - 1) / 2
        lens.fx = lens.fy = FOCAL_PER_WIDTH[kind] * width
        lens.model, lens.coeffs = getattr(rs.distortion, distortion[0]), distortion[1]
        stream = rs.video_stream()
        self._count += 1
        stream.type, stream.uid, stream.fmt = kind, self._count, getattr(rs.format, pixel_format)
        stream.width, stream.height, stream.fps, stream.bpp = width, height, rate_hz, pixel_bytes
        stream.intrinsics = lens
        return sensor.add_video_stream(stream)

    def show(self, number, depth, colour, captured_ms, domain="global_time", arrived_ms=None):
        """A picture of None is a frame that was lost."""
        for sensor, pixels in ((self.colour, colour), (self.depth, depth)):
            if pixels is None or not (active := sensor.get_active_streams()):
                continue
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = pixels, pixels.strides[0], pixels.strides[1]
            frame.profile, frame.frame_number = active[0].as_video_stream_profile(), number
            frame.timestamp, frame.domain = captured_ms, getattr(rs.timestamp_domain, domain)
            frame.depth_units = self._depth_scale_m
            sensor.set_metadata(rs.frame_metadata_value.actual_fps, active[0].fps() * 1000)
            sensor.set_metadata(rs.frame_metadata_value.time_of_arrival, int(arrived_ms or time.time() * 1e3))
            sensor.on_video_frame(frame)


def context_with(*cameras):
    """Stands in for `rs.context`, which lists no software device. So no real camera is ever opened."""
    return lambda: SimpleNamespace(query_devices=lambda: [camera.device for camera in cameras])


def attach(folder):
    """The camera's process finds the camera that a `Rig` describes in the folder, faults and all."""
    folder = Path(folder)
    with (folder / "openings").open("a") as openings:
        print(os.getpid(), file=openings)
    state = pickle.loads((folder / "state").read_bytes())
    cameras = [] if state["fault"] == "unplugged" else [SoftwareCamera(**state["device"])]
    rs.context = context_with(*cameras)
    rs.device.hardware_reset = lambda _: (folder / "was_reset").touch()
    for camera in cameras:
        threading.Thread(target=_feed, args=(camera, folder), daemon=True).start()


def _feed(camera, folder):
    shown = number = 0
    while True:
        time.sleep(0.01)
        state = pickle.loads((folder / "state").read_bytes())
        if state["captured_ms"] == shown or state["fault"] == "unplugged":
            continue
        if not camera.depth.get_active_streams():
            continue
        shown, fault = state["captured_ms"], state["fault"]
        number += fault != "repeats"
        if fault == "blocks":
            ctypes.PyDLL(None).sleep(5)  # keeps the interpreter's lock, as librealsense does
        elif fault == "raises":
            rs.syncer.try_wait_for_frames = _raise
        elif fault == "crashes":
            os._exit(1)
        with contextlib.suppress(RuntimeError):  # the sensors are closing
            camera.show(number, state["depth"], state["colour"], shown)


def _raise(*_):
    raise RuntimeError("xioctl(VIDIOC_DQBUF) failed\nLast Error: No such device")
