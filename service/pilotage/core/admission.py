"""Refuses, at once, the goals that are already known to be impossible."""

import math

from pilotage.core.board import Board
from pilotage.core.journal import Setup
from pilotage.core.orders import RefusedError
from pilotage.geometry import Pose2
from pilotage.planning.route import Destination
from pilotage.planning.terrain import is_blocked
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import GoalRequest

MAX_GOAL_DISTANCE_M = 500.0


def place_goal(request: GoalRequest, board: Board, setup: Setup) -> Pose2:
    """The goal's pose in the map frame."""
    if request.map_id not in (None, setup.map_id):
        raise RefusedError(Reason.WRONG_MAP, f"the robot is in map {setup.map_id}, not {request.map_id}")
    robot = board.pose or Pose2(*setup.start or ())
    origin = robot if request.frame == "robot" else Pose2()
    place = origin.compose(Pose2(request.x, request.y, request.yaw or 0.0))
    if (distance_m := math.dist(place[:2], robot[:2])) > MAX_GOAL_DISTANCE_M:
        detail = f"the goal is {distance_m:.0f} m away; the limit is {MAX_GOAL_DISTANCE_M:.0f} m"
        raise RefusedError(Reason.GOAL_TOO_FAR, detail)
    local = board.map_from_local.inverse().compose(place)
    destination = Destination(0, local.x, local.y, None, request.tolerance_m)
    already_there = distance_m <= destination.tolerance_m
    if board.map and not already_there and is_blocked(destination, board.map.layers, setup.body):
        detail = f"the robot does not fit within {request.tolerance_m:g} m of the goal: there is an obstacle"
        raise RefusedError(Reason.GOAL_BLOCKED, detail)
    return place
