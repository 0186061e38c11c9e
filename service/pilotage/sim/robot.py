"""A round robot in a scene: what it truly does when it is commanded, and what it senses."""

import math
from typing import NamedTuple

import numpy as np

from pilotage.formats.scene import Scene
from pilotage.sim import standard
from pilotage.sim.obstacles import Obstacles
from pilotage.sim.sensor import Images, Sensor
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.plan import Command, command_limits

_NOISE_STEP_NS = round(standard.NOISE_STEP_S * 1e9)
_NOISE_PER_S = (
    np.array([standard.TRAVEL_NOISE_M, standard.TRAVEL_NOISE_M, standard.TURN_NOISE_RAD])
    / standard.NOISE_STEP_S
)
_TOUCH_M = 0.001
_RELEASE_M = 0.01


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def moved(self, forward_m: float, left_m: float, turn_rad: float) -> "Pose":
        """Along an arc."""
        half = turn_rad / 2
        chord = math.sin(half) / half if half else 1.0
        cos, sin = chord * math.cos(self.yaw + half), chord * math.sin(self.yaw + half)
        return Pose(
            self.x + cos * forward_m - sin * left_m,
            self.y + sin * forward_m + cos * left_m,
            math.remainder(self.yaw + turn_rad, math.tau),
        )


class SimulatedRobot:
    """`motion_noise` multiplies the standard noise on motion. The same seed and calls give the same run."""

    def __init__(
        self,
        scene: Scene,
        start: tuple[float, float, float],
        body: Body = standard.STANDARD_BODY,
        camera: Camera = standard.STANDARD_CAMERA,
        seed: int = 0,
        motion_noise: float = 1.0,
    ) -> None:
        self.body, self.camera = body, camera
        self.pose = Pose(*start)
        """The truth, in the scene's frame."""
        self.pan_rad = 0.0
        """The camera's angle on its pan axis, which follows commands exactly, up to its stops."""
        self.odometry = Pose()
        """What wheel encoders would add up, from an origin of their own."""
        self.contacts = 0
        """How many times it has run into something."""
        self.travelled_m = 0.0
        self._random, self._sensor_random = np.random.default_rng(seed).spawn(2)
        self._motion_noise = motion_noise
        self._radius_m = body.outer_radius_m
        self._limits = command_limits(body)
        self._touching = False
        self._noise_left_ns = 0
        self.enter(scene)
        if self.clearance_m < self._radius_m:
            raise PilotageError(f"the start ({start[0]:g}, {start[1]:g}) touches an obstacle in {scene.name}")

    def enter(self, scene: Scene) -> None:
        """Changes the world around the robot, as when a door closes."""
        self.scene = scene
        self._obstacles = Obstacles(scene.shapes, self.body.height_m)
        self._sensor = Sensor(scene, self.camera, self._sensor_random)

    @property
    def clearance_m(self) -> float:
        """From the robot's centre to the nearest obstacle within its height."""
        return self._clearance_at(self.pose)

    def observe(self) -> Images:
        """Depth, (height, width) in the camera's `depth_scale_m` with 0 for no reading, and RGB colour."""
        return self._sensor.capture(*self.pose, self.pan_rad)

    def step(self, command: Command, dt_s: float) -> None:
        """Holds a command for a while.

        Noise is drawn for each 0.1 s and spread evenly over it, so it does not depend on how time is cut up.
        """
        pan_radps = _disturbed(command.pan_radps, self._limits.pan_radps, slip=0.0)
        self.pan_rad = min(
            max(self.pan_rad + pan_radps * dt_s, -self.body.max_pan_rad), self.body.max_pan_rad
        )
        left_ns = round(dt_s * 1e9)
        while left_ns > 0:
            if self._noise_left_ns == 0:
                self._noise_left_ns = _NOISE_STEP_NS
                noise = self._random.standard_normal((2, 3)) * _NOISE_PER_S * self._motion_noise
                self._slip, self._odometry_slip = noise[0].tolist(), noise[1].tolist()
            held_ns = min(left_ns, self._noise_left_ns)
            left_ns -= held_ns
            self._noise_left_ns -= held_ns
            forward_mps, left_mps, turn_radps = map(_disturbed, command, self._limits, self._slip)
            self._move(forward_mps, left_mps, turn_radps, held_ns * 1e-9)

    def _move(self, forward_mps: float, left_mps: float, turn_radps: float, duration_s: float) -> None:
        """Never advances further than the room it has, so it cannot jump over anything."""
        speed_mps = math.hypot(forward_mps, left_mps)
        while duration_s > 0 and speed_mps > 0:
            before_m = self.clearance_m
            room_m = before_m - self._radius_m
            self._touching &= room_m < _RELEASE_M
            held_s = min(duration_s, max(room_m, _TOUCH_M) / speed_mps)
            ahead = self.pose.moved(forward_mps * held_s, left_mps * held_s, turn_radps * held_s)
            if room_m < _TOUCH_M and self._clearance_at(ahead) < min(self._radius_m, before_m):
                self.contacts += not self._touching
                self._touching = True
                break
            self.pose = ahead
            self.travelled_m += speed_mps * held_s
            self._count_wheels(forward_mps, left_mps, turn_radps, held_s)
            duration_s -= held_s
        if duration_s > 0 and turn_radps:
            self.pose = self.pose.moved(0.0, 0.0, turn_radps * duration_s)
            self._count_wheels(0.0, 0.0, turn_radps, duration_s)

    def _count_wheels(self, forward_mps: float, left_mps: float, turn_radps: float, held_s: float) -> None:
        forward_m, left_m, turn_rad = (
            (rate * standard.ODOMETRY_SCALE + standard.ODOMETRY_NOISE_SHARE * slip) * held_s if rate else 0.0
            for rate, slip in zip((forward_mps, left_mps, turn_radps), self._odometry_slip, strict=True)
        )
        drift_rad = standard.ODOMETRY_DRIFT_RAD_PER_M * math.hypot(forward_m, left_m)
        self.odometry = self.odometry.moved(forward_m, left_m, turn_rad + drift_rad)

    def _clearance_at(self, pose: Pose) -> float:
        return float(self._obstacles.clearance_m(pose[:2]))


def _disturbed(rate: float, limit: float, slip: float) -> float:
    """Noise may cancel a motion, but never reverses it or starts one."""
    size = min(abs(rate), limit)
    return math.copysign(max(size + slip, 0.0), rate) if size else 0.0
