"""What the route stage is asked, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilotage.geometry import Floats, Pose2
from pilotage.mapping.grid import CELL_M, Grid, Table
from pilotage_protocol.reasons import Reason

Point = tuple[float, float]


class Destination(NamedTuple):
    """A goal in the local frame."""

    number: int
    x: float
    y: float
    yaw: float | None
    tolerance_m: float

    @property
    def aim_m(self) -> float:
        """The robot drives on until this near, so that it comes to rest well inside the tolerance."""
        return max(0.4 * self.tolerance_m, min(0.7 * self.tolerance_m, 0.08))


@dataclass(frozen=True)
class Route:
    destination: Destination
    cost_to_go: Table
    """Around the robot, in metres of open floor. Finite everywhere, and rising into obstacles."""
    heading: Table
    """Around the robot: the best way to face at each place."""
    path: Floats
    """(n, 2), from the robot down the cost-to-go; empty when there is no way."""
    reason: Reason | None = None
    """Why there is no way, or why it does not lead to the goal just now."""
    whole: Table | None = None
    """The cost-to-go over as much of the map as was searched."""

    @staticmethod
    def on_the_spot(
        destination: Destination, pose: Pose2, yaw: float, reason: Reason | None = None
    ) -> "Route":
        """Every place is as good as any other, and only the heading counts."""
        grid = Grid.around(pose.x, pose.y, CELL_M)
        level, heading = (Table(np.full(grid.shape, value, np.float32), grid) for value in (0, yaw))
        return Route(destination, level, heading, np.array([pose[:2]], np.float32), reason)
