"""What is under the hull: wheels and motors, and the sums that a base's firmware does for them."""

from collections.abc import Callable, Sequence
from typing import Protocol

from pilotage.sim import standard
from pilotage.sim.mujoco.looks import HIDDEN
from pilotage.sim.mujoco.markup import tag
from pilotage.sim.mujoco.world import GROUND
from pilotage_protocol.hardware import Body, Drive
from pilotage_protocol.plan import Command

_GRIP = 0.7
_MOTOR_LAG_S = 0.05
_FRONT_CASTER_GAP_M = 0.002
_PART_SHARE = 0.02
"""Of the hull's mass, for each wheel or caster."""
_SPRING_M, _SPRING_N_PER_KG = 0.2, 2.4


class Base(Protocol):
    parts: str
    """Bodies to hang under the hull."""
    motors: str

    def targets(self, command: Command) -> Sequence[float]:
        """For each motor."""

    def counted(self, turns_rad: Sequence[float]) -> tuple[float, float, float]:
        """The motion forward, to the left and about the vertical, by how far each motor has turned."""


class Differential:
    """Two driven wheels and two casters. It rests on the rear one, and rocks onto the front under braking.

    The tyres are a little smaller than the firmware believes, and unequal: the standard errors of odometry.
    """

    def __init__(self, body: Body, mass_kg: float) -> None:
        self._wheel_m, self._half_track_m = 0.25 * body.outer_radius_m, 0.75 * body.outer_radius_m
        reach_m, mismatch = 0.78 * body.outer_radius_m, standard.ODOMETRY_DRIFT_RAD_PER_M * self._half_track_m
        tyre_m = self._wheel_m / standard.ODOMETRY_SCALE
        ball_m = 0.85 * self._wheel_m
        self.parts = "".join(
            [
                _wheel("left", self._half_track_m, tyre_m * (1 + mismatch), mass_kg),
                _wheel("right", -self._half_track_m, tyre_m * (1 - mismatch), mass_kg),
                _caster((-reach_m, 0, ball_m), ball_m, mass_kg),
                _caster((reach_m, 0, ball_m + _FRONT_CASTER_GAP_M), ball_m, mass_kg),
            ]
        )
        gain = mass_kg / 2 * self._wheel_m**2 / _MOTOR_LAG_S
        self.motors = "".join(tag("velocity", joint=side, kv=gain) for side in ("left", "right"))

    def targets(self, command: Command) -> Sequence[float]:
        swing_mps = command.turn_radps * self._half_track_m
        return [(command.forward_mps + side * swing_mps) / self._wheel_m for side in (-1, 1)]

    def counted(self, turns_rad: Sequence[float]) -> tuple[float, float, float]:
        left_m, right_m = (turn_rad * self._wheel_m for turn_rad in turns_rad)
        return (left_m + right_m) / 2, 0.0, (right_m - left_m) / (2 * self._half_track_m)


BASES: dict[Drive, Callable[[Body, float], Base]] = {"differential": Differential}


def _wheel(name: str, left_m: float, radius_m: float, mass_kg: float) -> str:
    # A spring with a quarter of the weight keeps the wheel down when a rug lifts the casters.
    drop = tag(
        "joint",
        type="slide",
        axis=(0, 0, -1),
        range=(0, radius_m / 2),
        solreflimit=(0.005, 1),
        springref=_SPRING_M,
        stiffness=_SPRING_N_PER_KG * mass_kg / _SPRING_M,
        damping=5 * mass_kg,
        armature=mass_kg,  # MuJoCo makes the contacts of a light part soft.
    )
    # The armature is the motor's own inertia, as felt through its gears.
    axle = tag("joint", name=name, axis=(0, 1, 0), armature=0.08 * mass_kg * radius_m**2)
    return tag("body", drop, axle, _ball(radius_m, mass_kg, friction=_GRIP), pos=(0, left_m, radius_m))


def _caster(centre: tuple[float, float, float], radius_m: float, mass_kg: float) -> str:
    return tag("body", _ball(radius_m, mass_kg, condim=1), pos=centre)


def _ball(radius_m: float, mass_kg: float, **contact: float) -> str:
    return tag(
        "geom",
        size=radius_m,
        mass=_PART_SHARE * mass_kg,
        group=HIDDEN,
        contype=GROUND,
        conaffinity=0,
        priority=1,
        **contact,
    )
