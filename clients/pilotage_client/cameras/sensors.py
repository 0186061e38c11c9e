"""A device's depth and colour sensors, running. The device may be a camera or a recording.

This does without librealsense's pipeline, which searches for a camera for 15 s with the interpreter locked,
and fills a gap in a stream with its previous frame.
"""

import math
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Self

import numpy as np

from pilotage_client.cameras.lenses import colour_lens_of, lens_of
from pilotage_client.cameras.modes import RGB_CHANNELS, SENT_PIXELS, choose_mode
from pilotage_client.cameras.shot import Calibration, Shot
from pilotage_client.extras import require

rs = require("pyrealsense2")

_WAIT_MS = 200


def info(device: Any, name: str) -> str:
    key = getattr(rs.camera_info, name)
    return str(device.get_info(key)) if device.supports(key) else "?"


class Sensors:
    """`stamp_of` gives a frame's time. With `thinned`, depth keeps only the pixels that the service uses."""

    def __init__(self, device: Any, stamp_of: Callable[[Any], int], thinned: bool) -> None:
        usb = info(device, "usb_type_descriptor")
        self._mode = depth, colour = choose_mode(device, usb.startswith("2") and not device.is_playback())
        self._stride = max(1, round(math.sqrt(depth.pixels / SENT_PIXELS))) if thinned else 1
        self.calibration = Calibration(
            model=info(device, "name"),
            serial_number=info(device, "serial_number"),
            usb=usb,
            frame_rate_hz=depth.profile.fps(),
            depth=lens_of(depth.profile, self._stride),
            depth_scale_m=round(depth.sensor.get_option(rs.option.depth_units), 9),
            colour=colour_lens_of(colour.profile, depth.profile) if colour else None,
        )
        self._stamp_of = stamp_of
        self._syncer = rs.syncer(1)
        self._seen = {kind: deque[int](maxlen=32) for kind in (rs.stream.depth, rs.stream.color)}

    def __enter__(self) -> Self:
        streams = self._mode.streams
        sensors = list({id(stream.sensor): stream.sensor for stream in streams}.values())
        with ExitStack() as stack:
            for sensor in sensors:
                sensor.open([stream.profile for stream in streams if stream.sensor is sensor])
                stack.callback(_even_if_unplugged, sensor.close)
            for sensor in sensors:
                sensor.start(self._syncer)
                stack.callback(_even_if_unplugged, sensor.stop)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def next_shot(self) -> Shot | None:
        """None once nothing has come for a moment. Pixels are copied: holding frames stops delivery."""
        while True:
            arrived, frames = self._syncer.try_wait_for_frames(_WAIT_MS)
            if not arrived:
                return None
            depth, colour = frames.get_depth_frame(), frames.get_color_frame()
            rgb = _rgb(colour) if self._is_new(colour) else None
            if self._is_new(depth):
                units = np.asarray(depth.get_data())[:: self._stride, :: self._stride].copy()
                return Shot(self.calibration, depth.frame_number, self._stamp_of(depth), units, rgb)

    def _is_new(self, frame: Any) -> bool:
        """A stuck driver repeats one frame, or cycles through its buffers."""
        if not frame or frame.frame_number in (seen := self._seen[frame.profile.stream_type()]):
            return False
        seen.append(frame.frame_number)
        return True


def _rgb(frame: Any) -> Any:
    return np.asarray(frame.get_data())[..., RGB_CHANNELS[frame.profile.format().name]].copy()


def _even_if_unplugged(end: Callable[[], None]) -> None:
    with suppress(RuntimeError):
        end()
