"""A RealSense on USB. Any call here may block or crash, so a robot runs it in a `CameraProcess`."""

import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from pilotage_client.cameras.sensors import Sensors, info, rs
from pilotage_client.cameras.shot import CameraError, Shot

_SILENCE_S = 5.0
_MAX_TRANSFER_MS = 100
"""From exposure to arrival. Anything longer is an error in the camera's estimate of the host's time."""
_MAX_AGE_S = 1.0


def live_shots(serial_number: str | None, reset: bool) -> Generator[Shot]:
    """With `reset`, power-cycles the camera instead. It then leaves the bus for some seconds."""
    device = _find(serial_number)
    if reset:
        device.hardware_reset()
        raise CameraError("the camera is being reset")
    for sensor in device.query_sensors():
        if sensor.supports(rs.option.auto_exposure_priority):
            with suppress(RuntimeError):
                sensor.set_option(rs.option.auto_exposure_priority, 0)  # or dim light lowers the frame rate
    with Sensors(device, _captured_ns, thinned=True) as sensors:
        heard_s = time.monotonic()
        while time.monotonic() - heard_s < _SILENCE_S:
            shot = sensors.next_shot()
            if shot and time.monotonic() - shot.stamp_ns * 1e-9 < _MAX_AGE_S:
                yield shot
                heard_s = time.monotonic()
    device.hardware_reset()
    raise CameraError("the camera gives no frames, and has been reset; if that recurs, try another cable")


def _find(serial_number: str | None) -> Any:
    cameras = {
        info(device, "serial_number"): device
        for device in rs.context().query_devices()
        if any(sensor.is_depth_sensor() for sensor in device.query_sensors())
    }
    if not cameras:
        raise CameraError("no RealSense is plugged in; on Linux it also needs librealsense's udev rules")
    if serial_number is None and len(cameras) == 1:
        return cameras.popitem()[1]
    if serial_number not in cameras:
        problem = f"there is no camera {serial_number}" if serial_number else "there are several cameras"
        raise CameraError(f"{problem}: set serial_number under [camera] to one of {', '.join(cameras)}")
    return cameras[serial_number]


def _captured_ns(frame: Any) -> int:
    """By the frame's age, since its own clock may change from the camera's to the host's at any time."""
    now_ns, wall_ms = time.monotonic_ns(), time.time() * 1e3
    arrival = rs.frame_metadata_value.time_of_arrival
    arrived_ms = frame.get_frame_metadata(arrival) if frame.supports_frame_metadata(arrival) else wall_ms
    age_ms = max(wall_ms - arrived_ms, 0)
    if frame.frame_timestamp_domain != rs.timestamp_domain.hardware_clock:
        age_ms += min(max(arrived_ms - frame.timestamp, 0), _MAX_TRANSFER_MS)
    return now_ns - int(age_ms * 1e6)
