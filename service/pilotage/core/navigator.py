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
from pilotage.core.board import Board, Decision, MapSnapshot, Steering, Versions
from pilotage.core.journal import STAGES, Began, Entry, Finished, Ordered, Setup, Stage
from pilotage.core.manual import STEERING_LIFETIME_S
from pilotage.core.mission import Mission
from pilotage.core.orders import (
    Cancel,
    CapSpeed,
    Continue,
    LetGo,
    Link,
    Order,
    Pause,
    Place,
    RefusedError,
    Restart,
    Resume,
    Steer,
    Stop,
    Submit,
    SwitchController,
    Tick,
)
from pilotage.core.stages import Stages
from pilotage.filtering.belief import Belief
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.planning.route import Route
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Command, Plan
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
        # The local frame starts under the robot, where float32 is fine however large the map's coordinates.
        x, y, yaw = setup.start or (0.0, 0.0, 0.0)
        self.setup = setup
        self.controller_name = setup.controller
        start = Pose2(yaw=math.remainder(yaw, math.tau))
        self.board = Board(Pose2(x, y), start, make_controller(setup.controller))
        self.mission = Mission()
        self.stages = Stages(setup, self.board)
        self._last = {stage: Began(-math.inf, stage, Versions()) for stage in STAGES}
        self._journal = journal
        self._steering_barred = False
        """By a `Pause`, but not by the pause that steering itself sets."""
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
            self._journal(self.board)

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
        snapshot: Snapshot = getattr(self.stages, step.stage)(step.board)
        return snapshot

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
        self._journal(self.board)

    def _obey(self, now_s: float, order: Order) -> None:
        match order:
            case Submit(request, goal_id):
                if not self.mission.is_repeat(goal_id, request):
                    self.mission.require_ready()
                    self.mission.submit(goal_id, request, place_goal(request, self.board, self.setup))
            case Cancel(goal_id):
                self.mission.cancel(goal_id)
            case Pause():
                self.mission.set_paused(True)
                self._steering_barred = True
            case Continue():
                self.mission.set_paused(False)
            case Stop():
                self.mission.latch(order)
            case Resume():
                self.mission.resume()
            case Steer(forward_mps, turn_radps):
                self.mission.require_ready()
                if self._steering_barred:
                    raise RefusedError(
                        Reason.PAUSED, "the robot is paused; continue, or let go and steer again"
                    )
                if self.mission.current:
                    self.mission.set_paused(True)
                self._publish(
                    steering=Steering(
                        Command(forward_mps, turn_radps=turn_radps), now_s + STEERING_LIFETIME_S
                    )
                )
            case LetGo():
                self._steering_barred = False
                self._publish(steering=None)
            case CapSpeed(max_mps):
                self._publish(speed_cap_mps=max_mps)
            case SwitchController(name):
                try:
                    self._publish(controller=make_controller(name))
                except PilotageError as error:
                    raise RefusedError(Reason.INVALID_REQUEST, str(error)) from error
                self.controller_name = name
            case Place(pose):
                self.mission.cancel_all()
                self._publish(start=self.board.map_from_local.inverse().compose(pose))
            case Restart(stage):
                self._restart(stage)
            case Link(connected):
                self.mission.set_connected(connected)
            case Tick():
                if self.board.steering and now_s > self.board.steering.until_s:
                    self._publish(steering=None)
                if self.mission.target and (goal := self.mission.current):
                    heard_s = max(goal.created_at, self.board.frame.received_s if self.board.frame else 0.0)
                    if now_s - heard_s > FRAME_OUTAGE_S:
                        self.mission.conclude(Reason.NO_FRAMES)
            case _:
                assert_never(order)

    def _restart(self, stage: str) -> None:
        self.stages.forget(stage, self.board)
        if stage == "map":
            self._publish(map=None, route=None)
        if stage in ("filter", "map"):  # a new start makes a new filter
            self._publish(start=self.board.belief.pose if self.board.belief else self.board.start)
        if stage == "control":
            self._publish(controller=make_controller(self.controller_name))

    def _follow_mission(self) -> None:
        if self.mission.target is not self.board.target:
            self._publish(target=self.mission.target)
        self._steering_barred &= self.mission.paused
        if self.board.steering and (self._steering_barred or self.mission.stop or not self.mission.connected):
            self._publish(steering=None)
        decision = self.board.decision
        if not (self.board.target or self.board.steering) and decision and decision.plan.knots:
            self._publish(decision=Decision(Plan(frame_stamp_ns=decision.plan.frame_stamp_ns)))

    def _publish(self, **snapshots: Any) -> None:
        versions = self.board.versions
        counts = {name: getattr(versions, name) + 1 for name in snapshots}
        self.board = replace(self.board, versions=versions._replace(**counts), **snapshots)
