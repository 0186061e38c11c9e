"""The control stage: from the latest belief, map and route to a timed plan."""

from dataclasses import replace

from pilotage.controllers.interface import STEP_S, Controller, NoSafeMotion, Situation, Trajectory
from pilotage.core.arrival import Arrival
from pilotage.core.board import Board, Decision
from pilotage.core.guard import guard
from pilotage.core.progress import Progress
from pilotage.core.situation import situation_of
from pilotage.filtering.belief import Belief
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import PLAN_LIFETIME_S, Command, Plan
from pilotage_protocol.reasons import Reason

MAX_LATENCY_S = 0.8 * PLAN_LIFETIME_S
_BRAKE = Trajectory.holding(Command())


class Pilot:
    def __init__(self, body: Body, controller: Controller, seed: int) -> None:
        self._body = body
        self._controller = controller
        self._seed = seed
        self._target_number = 0
        self._arrival: Arrival
        self._progress: Progress

    def decide(self, board: Board) -> Decision:
        belief, target, destination = board.belief, board.target, board.destination
        assert belief
        if target is None or destination is None:
            return _halt(belief, None)
        now_s = belief.frame.stamp_s
        if target.number != self._target_number:
            self._target_number = target.number
            self._arrival = Arrival(destination)
            self._progress = Progress(now_s, belief.pose, self._body.max_turn_radps)

        decision = self._drive(board, belief)
        rested_s = self._arrival.rested_s(now_s, belief, moving=any(map(any, decision.plan.knots)))
        if rested_s >= target.dwell_s:
            return replace(decision, reason=Reason.ARRIVED, outcome=Reason.ARRIVED)
        reason = Reason.DWELLING if rested_s >= 0 else decision.reason
        return replace(decision, reason=reason, outcome=self._progress.failure(now_s, belief.pose, reason))

    def _drive(self, board: Board, belief: Belief) -> Decision:
        header = belief.frame.header
        if belief.tracking == "lost":
            return _halt(belief, Reason.TRACKING_LOST)
        if header.latency_s > MAX_LATENCY_S:
            return _halt(belief, Reason.LINK_TOO_SLOW)
        if board.map is None or board.route is None:
            return _halt(belief, Reason.PLANNING if belief.aligned else Reason.TRACKING_LOST)

        situation = situation_of(
            self._body, belief, board.map.layers, board.route, board.decision, self._seed
        )
        wish, reason = self._wish(situation, belief.frame.stamp_s)
        knots, slowed = guard(wish, situation, PLAN_LIFETIME_S - header.latency_s)
        if not board.map.layers.floor_seen:
            reason = Reason.NO_FLOOR
        plan = Plan(
            frame_stamp_ns=header.stamp_ns,
            start_s=header.latency_s,
            step_s=STEP_S,
            knots=tuple(map(Command._make, knots.tolist())),
        )
        return Decision(plan, Reason.GUARD if slowed else reason, trajectory=wish)

    def _wish(self, situation: Situation, now_s: float) -> tuple[Trajectory, Reason | None]:
        route = situation.route
        if (at_goal := self._arrival.command(now_s, situation)) is not None:
            return Trajectory.holding(at_goal), None if any(at_goal) else Reason.SETTLING
        if route.destination.number != self._target_number:
            return _BRAKE, Reason.PLANNING
        if len(route.path) == 0:
            return _BRAKE, route.reason
        wish = self._controller.plan(situation)
        if isinstance(wish, NoSafeMotion):
            return _BRAKE, Reason.NO_SAFE_MOTION
        return wish, route.reason or (None if wish.commands.any() else Reason.NO_SAFE_MOTION)


def _halt(belief: Belief, reason: Reason | None) -> Decision:
    return Decision(Plan(frame_stamp_ns=belief.frame.header.stamp_ns), reason)
