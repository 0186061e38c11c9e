"""One robot's navigator: four stages around a board of snapshots.

A driver owns the clock. It calls `receive` and `order` as things happen, and for each stage that is idle
and `due` it calls `begin`, `run` and `finish`. Only `run` is slow, and only `run` may be called from
another thread: it reads the board as `begin` found it, and writes nothing but its own stage's state.
Whenever `board.decision` is replaced, the driver sends its plan to the robot.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, assert_never

from pilotage.controllers.registry import make_controller
from pilotage.core.admission import place_goal
from pilotage.core.board import Board, Decision, MapSnapshot, Versions
from pilotage.core.journal import STAGES, Began, Entry, Finished, Ordered, Setup, Stage
from pilotage.core.mapper import Mapper
from pilotage.core.mission import Mission
from pilotage.core.orders import Cancel, Continue, Link, Order, Pause, Place, Resume, Stop, Submit, Tick
from pilotage.core.pilot import Pilot
from pilotage.filtering.belief import Belief
from pilotage.filtering.filter import Filter
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.mapping.blind_zone import blind_distance_m
from pilotage.planning.route import Route
from pilotage.planning.router import Router
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Plan
from pilotage_protocol.reasons import Reason

ROUTE_PERIOD_S = 0.2
FRAME_OUTAGE_S = 5.0
"""A goal fails after this long without a frame, so that the camera's return cannot move the robot."""

Snapshot = Belief | MapSnapshot | Route | Decision


@dataclass(frozen=True)
class Step:
    stage: Stage
    board: Board


class Navigator:
    def __init__(self, setup: Setup, journal: Callable[[Entry], None] = lambda entry: None) -> None:
        """Raises `PilotageError` for a robot that it cannot drive."""
        if setup.body.drive == "bicycle":
            raise PilotageError("a bicycle drive is not supported: the robot must be able to turn in place")
        self._blind_m = blind_distance_m(setup.body, setup.camera)
        # The local frame starts under the robot, where float32 is fine however large the map's coordinates.
        x, y, yaw = setup.start or (0.0, 0.0, 0.0)
        self.setup = setup
        self.board = Board(map_from_local=Pose2(x, y), start=Pose2(yaw=math.remainder(yaw, math.tau)))
        self.mission = Mission()
        self._filter, self._starts = Filter(setup.camera, setup.body, self.board.start), 0
        self._mapper = Mapper(setup, self._blind_m, self.board.map_from_local)
        self._router: Router | None = None
        self._controller = make_controller(setup.controller)
        self._pilot: Pilot | None = None
        self._last = {stage: Began(-math.inf, stage, Versions()) for stage in STAGES}
        self._journal = journal
        journal(setup)

    def receive(self, frame: Frame) -> None:
        """The newest frame wins over one that the filter has not begun. Stamps must rise."""
        self._journal(frame)
        self._publish(frame=frame)

    def order(self, now_s: float, order: Order) -> None:
        """Raises `RefusedError`. An order that ends or suspends driving halts the plan at once."""
        self._journal(Ordered(now_s, order))
        try:
            self.mission.advance(now_s, self.board.pose)
            self._obey(now_s, order)
        finally:
            self._follow_mission()

    def due(self, stage: Stage, now_s: float) -> bool:
        board, last = self.board, self._last[stage]
        match stage:
            case "filter":
                return board.versions.frame > last.read.frame
            case "map" | "control":
                return board.versions.belief > last.read.belief
            case "route":
                stale = board.versions.map > last.read.map and now_s >= last.now_s + ROUTE_PERIOD_S
                return bool(board.target and board.map) and (
                    stale or board.versions.target > last.read.target
                )

    def begin(self, stage: Stage, now_s: float) -> Step:
        self._last[stage] = Began(now_s, stage, self.board.versions)
        self._journal(self._last[stage])
        return Step(stage, self.board)

    def run(self, step: Step) -> Snapshot:
        board = step.board
        if step.stage == "filter":
            return self._track(board)
        belief = board.belief
        assert belief
        match step.stage:
            case "map":
                return self._mapper.update(belief)
            case "route":
                return self._route(board, belief)
            case "control":
                return self._control(board, belief)

    def finish(self, step: Step, snapshot: Snapshot, now_s: float) -> None:
        self._journal(Finished(now_s, step.stage))
        match snapshot:
            case Belief():
                self._publish(belief=snapshot)
            case MapSnapshot():
                self._publish(map=snapshot)
            case Route():
                self._publish(route=snapshot)
            case Decision():
                self.mission.advance(now_s, self.board.pose)
                if snapshot.outcome and self.mission.target is step.board.target:
                    self.mission.conclude(snapshot.outcome)
                self._publish(decision=snapshot)
                self._follow_mission()

    def _track(self, board: Board) -> Belief:
        assert board.frame
        if board.versions.start != self._starts:
            self._filter, self._starts = (
                Filter(self.setup.camera, self.setup.body, board.start),
                board.versions.start,
            )
        return self._filter.update(board.frame, board.map.anchor if board.map else None)

    def _route(self, board: Board, belief: Belief) -> Route:
        now_s, destination = belief.frame.stamp_s, board.destination
        assert board.map and destination
        if self._router is None or self._router.destination != destination:
            self._router = Router(self.setup.body, self._blind_m, destination, now_s, belief.pose)
        trackability = board.map.trackability if self._controller.filter_aware else None
        may_cross = not board.decision or board.decision.turned_back_for != destination.number
        return self._router.update(now_s, belief.pose, board.map.layers, trackability, may_cross)

    def _control(self, board: Board, belief: Belief) -> Decision:
        if board.target is None:
            return Decision.halt(belief.frame)
        if self._pilot is None or self._pilot.target != board.target:
            self._pilot = Pilot(self.setup, board)
        return self._pilot.decide(board, self._controller)

    def _obey(self, now_s: float, order: Order) -> None:
        match order:
            case Submit(request, goal_id):
                if not self.mission.is_repeat(goal_id, request):
                    self.mission.require_ready()
                    self.mission.submit(goal_id, request, place_goal(request, self.board, self.setup))
            case Cancel(goal_id):
                self.mission.cancel(goal_id)
            case Pause() | Continue():
                self.mission.set_paused(isinstance(order, Pause))
            case Stop():
                self.mission.latch(order)
            case Resume():
                self.mission.resume()
            case Place(pose):
                self.mission.cancel_all()
                self._publish(start=self.board.map_from_local.inverse().compose(pose))
            case Link(connected):
                self.mission.set_connected(connected)
            case Tick():
                if self.mission.target and (goal := self.mission.current):
                    heard_s = max(goal.created_at, self.board.frame.received_s if self.board.frame else 0.0)
                    if now_s - heard_s > FRAME_OUTAGE_S:
                        self.mission.conclude(Reason.NO_FRAMES)
            case _:
                assert_never(order)

    def _follow_mission(self) -> None:
        if self.mission.target is not self.board.target:
            self._publish(target=self.mission.target)
        decision = self.board.decision
        if self.board.target is None and decision and decision.plan.knots:
            self._publish(decision=Decision(Plan(frame_stamp_ns=decision.plan.frame_stamp_ns)))

    def _publish(self, **snapshots: Any) -> None:
        versions = self.board.versions
        counts = {name: getattr(versions, name) + 1 for name in snapshots}
        self.board = replace(self.board, versions=versions._replace(**counts), **snapshots)
