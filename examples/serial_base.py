"""A differential base whose motor controller is on a serial port. Needs pyserial.

    [base]
    adapter = "serial_base:SerialBase"
    port = "/dev/ttyACM0"
    track_m = 0.30

It sends "V LEFT RIGHT", the wheels' speeds in m/s. If the controller reports "O LEFT RIGHT", how far each
wheel has rolled in metres, that becomes odometry. Change those two lines to suit your controller, and have it
stop the motors by itself when it hears nothing for 0.3 s.
"""

import math
import threading
import time

import serial

from pilotage_client import Command

STALE_S = 0.2
MAX_STEP_M = 0.5


class SerialBase:
    def __init__(self, port: str, track_m: float, baud: int = 115200) -> None:
        self._track_m = track_m
        self._port = serial.Serial(port, baud, write_timeout=0.2, exclusive=True)
        self._pose = (0.0, 0.0, 0.0)
        self._heard_s = -math.inf
        self._closing = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def drive(self, command: Command) -> None:
        spread_mps = command.turn_radps * self._track_m / 2
        left_mps, right_mps = command.forward_mps - spread_mps, command.forward_mps + spread_mps
        self._port.write(f"V {left_mps:.3f} {right_mps:.3f}\n".encode())

    def odometry(self) -> tuple[float, float, float] | None:
        """An old pose would claim that the robot stands still, so none is better."""
        return self._pose if time.monotonic() - self._heard_s < STALE_S else None

    def close(self) -> None:
        self._closing = True
        self._port.cancel_read()
        self._reader.join(1)
        self._port.close()

    def _read(self) -> None:
        before = None
        while not self._closing:
            try:
                tag, left, right = self._port.readline().split()
                rolled = float(left), float(right)
            except ValueError:
                continue  # a start-up banner, or half a line
            except serial.SerialException:
                return  # unplugged: `drive` raises too
            if tag == b"O":
                if before is not None:
                    self._advance(rolled[0] - before[0], rolled[1] - before[1])
                before, self._heard_s = rolled, time.monotonic()

    def _advance(self, left_m: float, right_m: float) -> None:
        if not abs(left_m) + abs(right_m) < MAX_STEP_M:
            return  # the controller has restarted its count
        x, y, yaw = self._pose
        travel_m, turn_rad = (left_m + right_m) / 2, (right_m - left_m) / self._track_m
        heading = yaw + turn_rad / 2
        self._pose = x + travel_m * math.cos(heading), y + travel_m * math.sin(heading), yaw + turn_rad
