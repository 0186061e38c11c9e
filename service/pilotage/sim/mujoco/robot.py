"""A robot in MuJoCo: only its motors are commanded, and the rest follows from forces."""

import math

import mujoco
import numpy as np

from pilotage.formats.scene import Scene
from pilotage.sim import standard
from pilotage.sim.mujoco.bases import BASES, Base
from pilotage.sim.mujoco.camera import RenderedCamera, mounting_of
from pilotage.sim.mujoco.looks import HEADLIGHT, HIDDEN, MATERIALS
from pilotage.sim.mujoco.markup import tag
from pilotage.sim.mujoco.world import OBSTACLE, world_of
from pilotage.sim.obstacles import RUG_M, Obstacles
from pilotage.sim.robot import NOISE_PER_S, RELEASE_M, Pose, check_start, disturbed
from pilotage.sim.sensor import Images
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.plan import Command, command_limits

_TICK_S = 0.002
_TICKS_PER_NOISE = round(standard.NOISE_STEP_S / _TICK_S)
_SETTLING_TICKS = 250
_DENSITY_KG_PER_M3 = 200.0


class MujocoRobot:
    """A `VirtualRobot`. `motion_noise` multiplies the standard noise, which disturbs the motors' targets."""

    def __init__(
        self,
        scene: Scene,
        start: tuple[float, float, float],
        body: Body = standard.STANDARD_BODY,
        camera: Camera = standard.STANDARD_CAMERA,
        seed: int = 0,
        motion_noise: float = 1.0,
    ) -> None:
        if body.drive not in BASES:
            raise PilotageError(f"the mujoco physics has no {body.drive} drive")
        if body.max_pan_rad:
            raise PilotageError("the mujoco physics has no pan axis")
        self.body, self.camera = body, camera
        self.pose, self.odometry = Pose(*start), Pose()
        self.pan_rad = self.travelled_m = 0.0
        self.contacts = 0
        self._obstacles = Obstacles(scene.shapes, body.height_m)
        check_start(scene, self.pose, self.clearance_m - body.outer_radius_m)
        self._random, sensor_random = np.random.default_rng(seed).spawn(2)
        self._noise_per_s, self._limits = motion_noise * NOISE_PER_S, command_limits(body)
        mass_kg = _DENSITY_KG_PER_M3 * math.pi * body.outer_radius_m**2 * body.height_m
        self._base = BASES[body.drive](body, mass_kg)
        self._model = _model_of(scene, self.pose, body, camera, self._base, mass_kg)
        self._data = mujoco.MjData(self._model)
        self._sensor = RenderedCamera(self._model, scene, camera, sensor_random)
        mujoco.mj_step(self._model, self._data, _SETTLING_TICKS)
        self._motors_rad = self._data.actuator_length.copy()
        self._time_s, self._ticks, self._touching = 0.0, 0, False

    @property
    def clearance_m(self) -> float:
        return float(self._obstacles.clearance_m(self.pose[:2]))

    def observe(self) -> Images:
        return self._sensor.capture(self._data)

    def step(self, command: Command, dt_s: float) -> None:
        self._time_s += dt_s
        while (ticks := round(self._time_s / _TICK_S) - self._ticks) > 0:
            into_noise = self._ticks % _TICKS_PER_NOISE
            if into_noise == 0:
                self._slip = (self._random.standard_normal(3) * self._noise_per_s).tolist()
            forward, left, turn = map(disturbed, command, self._limits, self._slip)
            self._data.ctrl[:] = self._base.targets(Command(forward, left, turn, command.steer_rad))
            self._advance(min(ticks, _TICKS_PER_NOISE - into_noise))

    def _advance(self, ticks: int) -> None:
        model, data = self._model, self._data
        bumper, bumped = data.sensordata, False
        for _ in range(ticks):
            mujoco.mj_step(model, data)
            bumped |= bumper[0] > 0
        self._ticks += ticks
        # A step leaves what it derives from the joints one tick behind them.
        mujoco.mj_fwdPosition(model, data)
        hull = data.body("hull")
        x, y, _ = hull.xpos.tolist()
        before, self.pose = self.pose, Pose(x, y, math.atan2(hull.xmat[3], hull.xmat[0]))
        self.travelled_m += math.dist(before[:2], self.pose[:2])
        self.odometry = self.odometry.moved(
            *self._base.counted((data.actuator_length - self._motors_rad).tolist())
        )
        self._motors_rad[:] = data.actuator_length
        if bumped:
            self.contacts += not self._touching
            self._touching = True
        elif self._touching:
            self._touching = self.clearance_m < self.body.outer_radius_m + RELEASE_M


def _model_of(
    scene: Scene, start: Pose, body: Body, camera: Camera, base: Base, mass_kg: float
) -> mujoco.MjModel:
    radius_m, half_height_m = body.outer_radius_m, (body.height_m - RUG_M) / 2
    middle = (0, 0, RUG_M + half_height_m)
    # The battery keeps the weight low, and a little behind the axle.
    weight = (-0.1 * radius_m, 0, min(0.3 * body.height_m, 0.7 * radius_m))
    hull = tag(
        "body",
        tag("freejoint"),
        tag("inertial", pos=weight, mass=mass_kg, diaginertia=(mass_kg * radius_m**2 / 2,) * 3),
        tag(
            "geom",
            type="cylinder",
            pos=middle,
            size=(radius_m, half_height_m),
            friction=0.3,
            priority=1,
            group=HIDDEN,
            contype=OBSTACLE,
            conaffinity=0,
        ),
        tag("site", name="bumper", pos=middle, size=2 * (radius_m + half_height_m)),
        mounting_of(camera),
        base.parts,
        name="hull",
        pos=(start.x, start.y, 0),
        euler=(start.yaw, 0, 0),
    )
    return mujoco.MjModel.from_xml_string(
        tag(
            "mujoco",
            tag("compiler", angle="radian", eulerseq="zyx"),
            tag("option", timestep=_TICK_S, integrator="implicitfast", cone="elliptic"),
            tag("default", tag("geom", solref=(0.01, 1))),
            tag("visual", HEADLIGHT),
            MATERIALS,
            tag("worldbody", world_of(scene), hull),
            tag("actuator", base.motors),
            tag("sensor", tag("touch", site="bumper")),
        )
    )
