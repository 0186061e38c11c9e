"""The four stages. Each reads a board and is the only writer of its own state, so they may run at once."""

from pilotage.core.board import Board, Decision, MapSnapshot
from pilotage.core.journal import Setup
from pilotage.core.manual import steer
from pilotage.core.mapper import Mapper
from pilotage.core.pilot import Pilot
from pilotage.filtering.belief import Belief
from pilotage.filtering.filter import Filter
from pilotage.mapping.blind_zone import blind_distance_m
from pilotage.planning.route import Route
from pilotage.planning.router import Router


class Stages:
    def __init__(self, setup: Setup, board: Board) -> None:
        self._setup = setup
        self._blind_m = blind_distance_m(setup.body, setup.camera)
        self._filter, self._starts = Filter(setup.camera, setup.body, board.start), 0
        self._mapper = Mapper(setup, self._blind_m, board.map_from_local)
        self._router: Router | None = None
        self._pilot: Pilot | None = None

    def forget(self, stage: str, board: Board) -> None:
        """New objects, since an abandoned step may still be running on the old ones."""
        if stage == "map":
            self._mapper = Mapper(self._setup, self._blind_m, board.map_from_local)
        elif stage == "route":
            self._router = None
        elif stage == "control":
            self._pilot = None

    def filter(self, board: Board) -> Belief:
        assert board.frame
        if board.versions.start != self._starts:
            self._starts = board.versions.start
            self._filter = Filter(self._setup.camera, self._setup.body, board.start)
        return self._filter.update(board.frame, board.map.anchor if board.map else None)

    def map(self, board: Board) -> MapSnapshot:
        assert board.belief
        return self._mapper.update(board.belief, board.start)

    def route(self, board: Board) -> Route:
        belief, destination = board.belief, board.destination
        assert belief and destination and board.map
        now_s = belief.frame.stamp_s
        if self._router is None or self._router.destination != destination:
            self._router = Router(self._setup.body, self._blind_m, destination, now_s, belief.pose)
        trackability = board.map.trackability if board.controller.filter_aware else None
        may_cross = not board.decision or board.decision.turned_back_for != destination.number
        return self._router.update(now_s, belief.pose, board.map.layers, trackability, may_cross)

    def control(self, board: Board) -> Decision:
        assert board.belief
        if board.steering:
            return steer(self._setup, board)
        if board.target is None:
            return Decision.halt(board.belief.frame)
        if self._pilot is None or self._pilot.target != board.target:
            self._pilot = Pilot(self._setup, board, self._pilot)
        return self._pilot.decide(board)
