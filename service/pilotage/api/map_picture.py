"""The map as a picture, in the map frame: x to the right and y up."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from pilotage.api.sheet import Colour, Sheet
from pilotage.core.board import Board
from pilotage.geometry import Doubles, Pose2
from pilotage.mapping.grid import CELL_M
from pilotage.mapping.layers import Layers
from pilotage_protocol.hardware import Body
from pilotage_protocol.schemas import Goal

UNKNOWN: Colour = (213, 219, 227)
FLOOR: Colour = (252, 252, 249)
OBSTACLE: Colour = (38, 48, 66)
ROUTE: Colour = (56, 138, 240)
ROBOT: Colour = (240, 120, 32)
GOAL: Colour = (22, 160, 92)

_KEY = {
    "unknown": UNKNOWN,
    "floor": FLOOR,
    "obstacle": OBSTACLE,
    "route": ROUTE,
    "robot": ROBOT,
    "goal": GOAL,
}


def map_png(board: Board, body: Body, goal: Goal | None) -> bytes:
    map_from_local = board.map_from_local
    pose = board.pose or map_from_local
    layers = board.map.layers if board.map else None
    floor = _moved(map_from_local, _floor_cells(layers) if layers else ())
    obstacles = _moved(map_from_local, layers.obstacles.points if layers else ())
    route = _moved(map_from_local, board.route.path if board.route and board.target else ())
    places = [pose[:2], (goal.x, goal.y) if goal else pose[:2]]

    sheet = Sheet(np.vstack([floor, obstacles, route, places]), UNKNOWN)
    sheet.stipple(floor, 1.5 * CELL_M, FLOOR)
    sheet.rule()
    sheet.stipple(obstacles, 1.5 * CELL_M, OBSTACLE)
    sheet.line(route, ROUTE, 3)
    if goal:
        _draw_goal(sheet, goal)
    _draw_robot(sheet, pose, body)
    sheet.caption(_KEY)
    return cv2.imencode(".png", cv2.cvtColor(sheet.pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def _draw_goal(sheet: Sheet, goal: Goal) -> None:
    place, radius_m = Pose2(goal.x, goal.y, goal.yaw or 0.0), max(goal.tolerance_m, 9 * sheet.pixel_m)
    sheet.line(_moved(place, _circle(radius_m)), GOAL, 2)
    sheet.fill(_moved(place, _circle(4 * sheet.pixel_m)), GOAL)
    if goal.yaw is not None:
        sheet.line(_moved(place, [(0, 0), (2 * radius_m, 0)]), GOAL, 2)


def _draw_robot(sheet: Sheet, pose: Pose2, body: Body) -> None:
    radius_m = max(body.radius_m, 7 * sheet.pixel_m)
    sheet.fill(_moved(pose, _circle(radius_m)), ROBOT)
    if body.footprint_m:
        sheet.fill(_moved(pose, body.footprint_m), ROBOT)
    arrow = radius_m * np.array([(0.75, 0), (-0.45, 0.5), (-0.2, 0), (-0.45, -0.5)])
    sheet.fill(_moved(pose, arrow), FLOOR)


def _floor_cells(layers: Layers) -> Doubles:
    rows, columns = np.nonzero(layers.floor)
    grid = layers.grid
    return np.stack([columns + grid.first_column, rows + grid.first_row], axis=1, dtype=np.float64) * CELL_M


def _circle(radius_m: float) -> Doubles:
    angles = np.linspace(0, math.tau, 49)
    return np.column_stack([radius_m * np.cos(angles), radius_m * np.sin(angles)])


def _moved(map_from_own: Pose2, points: ArrayLike) -> Doubles:
    matrix = map_from_own.matrix()
    return np.asarray(points, np.float64).reshape(-1, 2) @ matrix[:2, :2].T + matrix[:2, 3]
