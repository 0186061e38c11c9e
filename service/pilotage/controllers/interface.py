"""What a controller is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Floats, Pose2
from pilotage.localisation.field import Trackability
from pilotage.mapping.grid import Table
from pilotage.motion import Slip, advance
from pilotage.planning.route import Route
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import Command

STEP_S = 0.1
FORWARD, LEFT, TURN, STEER, PAN = range(len(Command._fields))


@dataclass(frozen=True)
class Search:
    """The candidates that a controller weighed, for people to look at."""

    pose: Pose2
    commands: Floats
    """(count, steps, 5)."""
    valid: NDArray[np.bool_]

    def paths(self, most: int) -> tuple[Floats, NDArray[np.bool_]]:
        """Up to `most` of them as (n, steps + 1, 2) points, and which of those kept to the constraints."""
        return paths_of(self.pose, self.commands[:most]), self.valid[:most]


def paths_of(start: Pose2, commands: Floats) -> Floats:
    """Where (count, steps, 5) commands lead, as (count, steps + 1, 2) points."""
    poses = [Pose2._make(np.full(len(commands), value, np.float32) for value in start)]
    for step in STEP_S * commands.transpose(1, 2, 0):
        poses.append(advance(poses[-1], step[FORWARD], step[LEFT], step[TURN]))
    return np.array(poses, np.float32)[:, :2].transpose(2, 0, 1)


@dataclass(frozen=True)
class Trajectory:
    commands: Floats
    """(steps, 5), with the channels of `Command`: row i is to be reached `(i + 1) * STEP_S` from now."""
    search: Search | None = None

    @staticmethod
    def holding(command: Command, steps: int = 1) -> "Trajectory":
        """The last row holds for ever, so one is enough."""
        return Trajectory(np.tile(np.array(command, np.float32), (steps, 1)))

    def later(self, by_s: float, steps: int) -> "Trajectory":
        """What is left after `by_s`, as `steps` rows."""
        last = len(self.commands) - 1
        places = np.minimum(np.arange(steps) + by_s / STEP_S, last)
        rows = places.astype(int)
        before, after = self.commands[rows], self.commands[np.minimum(rows + 1, last)]
        return Trajectory(before + (places - rows).astype(np.float32)[:, None] * (after - before))


@dataclass(frozen=True)
class NoSafeMotion:
    """The robot brakes, and the status says why."""


@dataclass(frozen=True)
class Situation:
    """Plain data in the local frame. "Now" is the moment at which the plan will reach the wheels."""

    body: Body
    pose: Pose2
    pan_rad: float
    pose_covariance: Doubles
    """(3, 3), of x, y and yaw."""
    slip: Slip
    command: Command
    """What the wheels are being told now."""
    intention: Trajectory
    """The rest of the last trajectory."""
    speed_limit_mps: float
    clearance: Table
    """The distance from the robot's edge to the nearest obstacle, were its centre there."""
    room: Table
    """The same, to the nearest space that has not been seen."""
    route: Route
    trackability: Trackability
    seed: tuple[int, int]
    """The only source of randomness, so that a drive can be replayed."""


class Controller(Protocol):
    filter_aware: bool
    """Whether its routes go round places where tracking is poor, and it backs out of those that blind it."""

    def plan(self, situation: Situation) -> Trajectory | NoSafeMotion: ...
