"""How each topic is made from a board. Boards never change, so this runs on any thread."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pilotage.api.camera_picture import rendered_view, shaded_depth, thumbnail
from pilotage.api.telemetry.rasters import cost_to_go_of, map_of, trackability_of
from pilotage.controllers.interface import Search, paths_of
from pilotage.core.board import Board
from pilotage.core.journal import Setup
from pilotage.geometry import Floats
from pilotage.planning.margins import MARGIN_M
from pilotage_protocol.images import encode_colour
from pilotage_protocol.model import Model
from pilotage_protocol.plan import Command
from pilotage_protocol.schemas import Pose
from pilotage_protocol.telemetry import (
    BeliefMessage,
    PictureMessage,
    PlanMessage,
    RolloutsMessage,
    SetupMessage,
    Topic,
)

_MOST_ROLLOUTS = 64
_POINTS_A_ROLLOUT = 8
_MOST_ROUTE_POINTS = 120


class Source(NamedTuple):
    make: Callable[[Board, Setup], Model | None]
    reads: tuple[str, ...]
    """The snapshots whose change makes a new message."""
    period_s: float = 0.0


def _setup(board: Board, setup: Setup) -> SetupMessage:
    return SetupMessage(map_id=setup.map_id, body=setup.body, camera=setup.camera, margin_m=MARGIN_M)


def _belief(board: Board, setup: Setup) -> BeliefMessage | None:
    if not (board.belief and (pose := board.pose)):
        return None
    turn, (forward_mps, _, turn_radps) = board.map_from_local.matrix()[:3, :3], board.belief.velocity
    return BeliefMessage(
        pose=Pose(**pose._asdict()),
        covariance=(turn @ board.belief.pose_covariance @ turn.T).tolist(),
        forward_mps=forward_mps,
        turn_radps=turn_radps,
        pan_rad=board.belief.frame.header.pan_rad,
    )


def _plan(board: Board, setup: Setup) -> PlanMessage:
    decision, path, route = board.decision, [], []
    if decision and decision.trajectory and (search := decision.trajectory.search):
        path = _in_map(board, paths_of(search.pose, decision.trajectory.commands[None])[0])
    if board.route and board.target and board.route.destination.number == board.target.number:
        route = _in_map(board, _thinned(board.route.path, _MOST_ROUTE_POINTS))
    command = decision.plan.knots[0] if decision and decision.plan.knots else Command()
    return PlanMessage(command=command, path=path, route=route)


def _rollouts(board: Board, setup: Setup) -> RolloutsMessage:
    search: Search | None = None
    if board.decision and board.decision.trajectory:
        search = board.decision.trajectory.search
    if search is None:
        return RolloutsMessage(valid=[], rejected=[])
    paths, valid = search.paths(_MOST_ROLLOUTS)
    paths = _thinned(paths, _POINTS_A_ROLLOUT)
    return RolloutsMessage(valid=_in_map(board, paths[valid]), rejected=_in_map(board, paths[~valid]))


def _colour(board: Board, setup: Setup) -> PictureMessage:
    colour = board.frame.colour if board.frame else None
    return PictureMessage(type="colour", jpeg=None if colour is None else encode_colour(thumbnail(colour)))


def _depth(board: Board, setup: Setup) -> PictureMessage:
    jpeg = encode_colour(shaded_depth(thumbnail(board.frame.depth), setup.camera)) if board.frame else None
    return PictureMessage(type="depth", jpeg=jpeg)


def _model(board: Board, setup: Setup) -> PictureMessage:
    anchor = board.map.anchor if board.map else None
    return PictureMessage(type="model", jpeg=encode_colour(rendered_view(anchor)) if anchor else None)


def _thinned(paths: Floats, most: int) -> Floats:
    """Keeps both ends."""
    count = paths.shape[-2]
    return paths[..., np.linspace(0, count - 1, min(count, most)).round().astype(int), :]


def _in_map(board: Board, points: Floats) -> Any:
    """Nested lists, to the millimetre."""
    matrix = board.map_from_local.matrix()
    return (points @ matrix[:2, :2].T + matrix[:2, 3]).round(3).tolist()


SOURCES: dict[Topic, Source] = {
    "setup": Source(_setup, ()),
    "belief": Source(_belief, ("belief",)),
    "plan": Source(_plan, ("decision", "route", "target")),
    "rollouts": Source(_rollouts, ("decision",), 0.1),
    "colour": Source(_colour, ("frame",), 0.1),
    "depth": Source(_depth, ("frame",), 0.1),
    "model": Source(_model, ("map",), 0.2),
    "map": Source(map_of, ("map",), 0.3),
    "cost_to_go": Source(cost_to_go_of, ("route", "target"), 0.5),
    "trackability": Source(trackability_of, ("map",), 0.5),
}
