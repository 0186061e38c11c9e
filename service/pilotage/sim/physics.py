"""What a simulated robot offers, whichever simulator it is in."""

from typing import Literal, Protocol

from pilotage.formats.scene import Scene
from pilotage.sim.robot import Pose, SimulatedRobot
from pilotage.sim.sensor import Images
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.plan import Command

Physics = Literal["builtin", "mujoco"]


class VirtualRobot(Protocol):
    """Each member means what it does in `SimulatedRobot`."""

    body: Body
    camera: Camera
    pose: Pose
    pan_rad: float
    odometry: Pose
    contacts: int
    travelled_m: float

    @property
    def clearance_m(self) -> float: ...

    def observe(self) -> Images: ...

    def step(self, command: Command, dt_s: float) -> None: ...


def standard_robot(
    physics: Physics, scene: Scene, start: tuple[float, float, float], seed: int = 0
) -> VirtualRobot:
    if physics == "mujoco":
        from pilotage.sim.mujoco.robot import MujocoRobot  # It needs an extra.

        return MujocoRobot(scene, start, seed=seed)
    return SimulatedRobot(scene, start, seed=seed)
