"""Which of a device's many modes to run."""

import math
from typing import Any, NamedTuple

from pilotage_client.cameras.shot import CameraError

RGB_CHANNELS = {"rgb8": slice(3), "rgba8": slice(3), "bgr8": slice(2, None, -1), "bgra8": slice(2, None, -1)}
SENT_PIXELS = 424 * 240
"""About what the service works on."""
_BEST_DEPTH_PIXELS = 848 * 480
"""A D400 measures best at this size. Its smaller modes are noisier than this one with pixels left out."""
_RATES_HZ = range(15, 31)
_USB2_BYTES_PER_S = 20e6
"""Leaves room on the bus, which drops frames well below its nominal 60 MB/s."""


class Stream(NamedTuple):
    sensor: Any
    profile: Any

    @property
    def pixels(self) -> int:
        return int(self.profile.width() * self.profile.height())


class Mode(NamedTuple):
    depth: Stream
    colour: Stream | None

    @property
    def streams(self) -> list[Stream]:
        return [stream for stream in self if stream]


def choose_mode(device: Any, on_usb2: bool) -> Mode:
    offered = [
        Stream(sensor, profile.as_video_stream_profile())
        for sensor in device.query_sensors()
        for profile in sensor.get_stream_profiles()
        if profile.is_video_stream_profile()
    ]
    depths, colours = _of_kind(offered, "depth", ["z16"]), _of_kind(offered, "color", list(RGB_CHANNELS))
    if not depths:
        raise CameraError("there is no depth stream")

    def merit(mode: Mode) -> tuple[float, ...]:
        depth, colour = mode
        rate_hz = depth.profile.fps()
        bytes_per_s = sum(2 * stream.pixels * stream.profile.fps() for stream in mode.streams)
        return (
            not on_usb2 or bytes_per_s <= _USB2_BYTES_PER_S,
            rate_hz in _RATES_HZ,
            colour is not None and _can_run_together(depth, colour),
            -abs(math.log(depth.pixels / _BEST_DEPTH_PIXELS)),
            colour is None or colour.profile.fps() == rate_hz,
            rate_hz,
            -abs(math.log(colour.pixels / SENT_PIXELS)) if colour else 0,
        )

    return max((Mode(depth, colour) for depth in depths for colour in [None, *colours]), key=merit)


def _of_kind(streams: list[Stream], kind: str, formats: list[str]) -> list[Stream]:
    return [
        stream
        for stream in streams
        if stream.profile.stream_type().name == kind and stream.profile.format().name in formats
    ]


def _can_run_together(depth: Stream, colour: Stream) -> bool:
    """A D405 takes both pictures with one sensor, so in one size and at one rate."""
    alike = (depth.pixels, depth.profile.fps()) == (colour.pixels, colour.profile.fps())
    return alike or depth.sensor is not colour.sensor
