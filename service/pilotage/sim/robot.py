"""A round robot in a scene: what it truly does when it is commanded, and what it senses."""

import math
from typing import NamedTuple

import numpy as np

from pilotage.formats.scene import Scene, Shape, Zone
from pilotage.sim import standard
from pilotage.sim.flaws import Flaws
from pilotage.sim.obstacles import Obstacles
from pilotage.sim.sensor import Images, Sensor
from pilotage.sim.walkers import Walking
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.plan import Command, command_limits

_NOISE_STEP_NS = round(standard.NOISE_STEP_S * 1e9)
NOISE_PER_S = (
    np.array([standard.TRAVEL_NOISE_M, standard.TRAVEL_NOISE_M, standard.TURN_NOISE_RAD])
    / standard.NOISE_STEP_S
)
_SUSPENSION_S = 0.1
_TOUCH_M = 0.001
RELEASE_M = 0.01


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
        flaws: Flaws | None = None,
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
        self.flaws = flaws
        self.others: list[SimulatedRobot] = []
        """Robots that share its scene."""
        self._time_s = self._eased_mps = self._speed_mps = 0.0
        self._random, self._sensor_random = np.random.default_rng(seed).spawn(2)
        self._motion_noise = motion_noise
        self._radius_m = body.outer_radius_m
        self._limits = command_limits(body)
        self._touching = False
        self._noise_left_ns = 0
        self.enter(scene)
        check_start(scene, self.pose, self.clearance_m - self._radius_m)

    def enter(self, scene: Scene) -> None:
        """Changes the world around the robot, as when a door closes."""
        self.scene = scene
        self._obstacles = Obstacles(
            [*scene.shapes, *(_fence(zone) for zone in scene.zones if zone.kind == "drop")],
            self.body.height_m,
        )
        self._walkers = [Walking(walker) for walker in scene.walkers]
        self._sensor = Sensor(scene, self.camera, self._sensor_random)

    @property
    def clearance_m(self) -> float:
        """From the robot's centre to the nearest obstacle within its height."""
        return self._clearance_at(self.pose)

    def observe(self) -> Images:
        """Depth, (height, width) in the camera's `depth_scale_m` with 0 for no reading, and RGB colour."""
        nod_rad, flaws = 0.0, self.flaws
        if flaws:
            braking_mps2 = (self._eased_mps - self._speed_mps) / _SUSPENSION_S
            nod_rad = flaws.pitch_error_rad + flaws.dive_rad_per_mps2 * min(max(braking_mps2, -1), 1)
        images = self._sensor.capture(*self.pose, self.pan_rad, nod_rad, self._visitors())
        return (
            flaws.spoil(images, self._time_s, self.camera.depth_scale_m, self._sensor_random)
            if flaws
            else images
        )

    def step(self, command: Command, dt_s: float) -> None:
        """Holds a command for a while.

        Noise is drawn for each 0.1 s and spread evenly over it, so it does not depend on how time is cut up.
        """
        pan_radps = disturbed(command.pan_radps, self._limits.pan_radps, slip=0.0)
        self.pan_rad = min(
            max(self.pan_rad + pan_radps * dt_s, -self.body.max_pan_rad), self.body.max_pan_rad
        )
        self._time_s, self._speed_mps = self._time_s + dt_s, command.forward_mps
        self._eased_mps += (1 - math.exp(-dt_s / _SUSPENSION_S)) * (self._speed_mps - self._eased_mps)
        for walker in self._walkers:
            walker.step(dt_s, self.pose[:2], self._radius_m)
        left_ns = round(dt_s * 1e9)
        while left_ns > 0:
            if self._noise_left_ns == 0:
                self._noise_left_ns = _NOISE_STEP_NS
                noise = self._random.standard_normal((2, 3)) * NOISE_PER_S * self._motion_noise
                self._slip, self._odometry_slip = noise[0].tolist(), noise[1].tolist()
            held_ns = min(left_ns, self._noise_left_ns)
            left_ns -= held_ns
            self._noise_left_ns -= held_ns
            forward_mps, left_mps, turn_radps = map(disturbed, command, self._limits, self._slip)
            self._move(forward_mps, left_mps, turn_radps, held_ns * 1e-9)

    def _move(self, forward_mps: float, left_mps: float, turn_radps: float, duration_s: float) -> None:
        """Never advances further than the room it has, so it cannot jump over anything."""
        speed_mps = math.hypot(forward_mps, left_mps)
        while duration_s > 0 and speed_mps > 0:
            before_m = self.clearance_m
            room_m = before_m - self._radius_m
            self._touching &= room_m < RELEASE_M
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
        gaps_m = [math.dist(pose[:2], shape.centre[:2]) - shape.size[0] / 2 for shape in self._visitors()]
        return min([float(self._obstacles.clearance_m(pose[:2])), *gaps_m])

    def _visitors(self) -> list[Shape]:
        """The moving things, all of them round."""
        return [*(walker.shape for walker in self._walkers), *(other._shape() for other in self.others)]

    def _shape(self) -> Shape:
        size = (2 * self._radius_m, 2 * self._radius_m, self.body.height_m)
        return Shape(kind="cylinder", centre=(*self.pose[:2], size[2] / 2), size=size, yaw=self.pose.yaw)


def check_start(scene: Scene, start: Pose, room_m: float) -> None:
    if room_m < 0:
        raise PilotageError(f"the start ({start.x:g}, {start.y:g}) touches an obstacle in {scene.name}")


def _fence(drop: Zone) -> Shape:
    """Reaching over the edge of a drop counts as contact."""
    x_min, y_min, x_max, y_max = drop.bounds
    return Shape(centre=((x_min + x_max) / 2, (y_min + y_max) / 2, 0), size=(x_max - x_min, y_max - y_min, 1))


def disturbed(rate: float, limit: float, slip: float) -> float:
    """Noise may cancel a motion, but never reverses it or starts one."""
    size = min(abs(rate), limit)
    return math.copysign(max(size + slip, 0.0), rate) if size else 0.0
