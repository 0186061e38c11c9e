"""The latest snapshot from each stage: all that a step may read."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pilotage.controllers.interface import Controller, Trajectory
from pilotage.core.mission import Target
from pilotage.filtering.belief import Belief
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.localisation.field import Trackability
from pilotage.mapping.anchor import Anchor
from pilotage.mapping.layers import Layers
from pilotage.planning.route import Destination, Route
from pilotage_protocol.plan import Command, Plan
from pilotage_protocol.reasons import Reason


@dataclass(frozen=True)
class MapSnapshot:
    anchor: Anchor | None
    layers: Layers
    """In the local frame, like the rest."""
    trackability: Trackability
    drift_m: float
    """The standard deviation of the position, counting errors that the map has taken on."""
    floor_ratio: float | None
    """Until floor has been seen: how many times too far it seems, if that is far from 1."""
    size_bytes: int
    """Of the voxels, which outweigh the rest."""


@dataclass(frozen=True)
class Decision:
    plan: Plan
    """For the wheels."""
    reason: Reason | None = None
    """What holds the robot back, if anything does."""
    outcome: Reason | None = None
    """Set when the goal is over: `ARRIVED`, or why it failed."""
    trajectory: Trajectory | None = None
    """The whole intention, of which the plan is the start."""
    turned_back_for: int = 0
    """The number of a target for which crossing a blind spot was tried and given up."""

    @staticmethod
    def halt(frame: Frame, reason: Reason | None = None) -> "Decision":
        return Decision(Plan(frame_stamp_ns=frame.header.stamp_ns), reason)


class Steering(NamedTuple):
    command: Command
    until_s: float


class Versions(NamedTuple):
    """How many of each snapshot have been published."""

    frame: int = 0
    belief: int = 0
    map: int = 0
    target: int = 0
    route: int = 0
    decision: int = 0
    start: int = 0
    steering: int = 0
    speed_cap_mps: int = 0
    controller: int = 0


@dataclass(frozen=True)
class Board:
    map_from_local: Pose2
    start: Pose2
    """Where the robot was last said to be, in the local frame."""
    controller: Controller
    speed_cap_mps: float | None = None
    steering: Steering | None = None
    frame: Frame | None = None
    belief: Belief | None = None
    map: MapSnapshot | None = None
    target: Target | None = None
    route: Route | None = None
    decision: Decision | None = None
    versions: Versions = field(default_factory=Versions)

    @property
    def pose(self) -> Pose2 | None:
        """The base in the map frame."""
        return self.map_from_local.compose(self.belief.pose) if self.belief else None

    @property
    def destination(self) -> Destination | None:
        """The target in the local frame."""
        if self.target is None:
            return None
        x, y, yaw = self.map_from_local.inverse().compose(
            Pose2(self.target.x, self.target.y, self.target.yaw or 0.0)
        )
        heading = None if self.target.yaw is None else yaw
        return Destination(self.target.number, x, y, heading, self.target.tolerance_m)
