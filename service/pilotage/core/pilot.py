"""The control stage: from the latest belief, map and route to a timed plan, for one target."""

from dataclasses import replace

from pilotage.controllers.interface import Controller, NoSafeMotion, Situation, Trajectory
from pilotage.core.arrival import Arrival
from pilotage.core.board import Board, Decision, MapSnapshot
from pilotage.core.glance import Glance
from pilotage.core.journal import Setup
from pilotage.core.mission import Target
from pilotage.core.progress import Progress
from pilotage.core.retreat import Retreat
from pilotage.core.situation import guarded, held_up, situation_of
from pilotage.core.stall import Stall
from pilotage.filtering.belief import Belief
from pilotage.planning.margins import wary_mps
from pilotage_protocol.plan import Command
from pilotage_protocol.reasons import Reason

_BRAKE = Command()


class Pilot:
    def __init__(self, setup: Setup, board: Board, earlier: "Pilot | None") -> None:
        assert board.belief and board.target and board.destination
        self.target: Target = board.target
        self._setup = setup
        # Coordinates that come from outside the map are wrong by all its drift; others, only by what is new.
        surveyed = setup.start is not None and board.target.frame == "map"
        self._harmless_drift_m: float = board.map.drift_m if board.map and not surveyed else 0.0
        self._retreat: Retreat = earlier._retreat if earlier else Retreat()
        if earlier and earlier.target.goal_id == self.target.goal_id:  # it is only continuing after a pause
            self._harmless_drift_m = earlier._harmless_drift_m
        else:
            self._retreat.may_cross = True
        self._arrival = Arrival(board.destination, self._harmless_drift_m)
        self._progress = Progress(board.belief.frame.stamp_s, board.belief.pose, setup.body.max_turn_radps)
        self._stall = Stall(setup.body, board.belief)
        self._glance = Glance(board.belief)

    def decide(self, board: Board) -> Decision:
        assert board.belief
        belief, now_s = board.belief, board.belief.frame.stamp_s
        if self._stall.is_stalled(belief):
            return replace(Decision.halt(belief.frame, Reason.STALLED), outcome=Reason.STALLED)
        decision = held_up(board) or self._drive(board, belief)
        rested_s = self._arrival.rested_s(now_s, belief, moving=decision.plan.moves)
        if rested_s >= self.target.dwell_s and board.map:
            verdict = self._arrival.verdict(belief, board.map.drift_m)
            return replace(decision, reason=verdict, outcome=verdict)
        reason = Reason.DWELLING if rested_s >= 0 else decision.reason
        return replace(
            decision,
            reason=reason,
            outcome=self._progress.failure(now_s, belief.pose, reason),
            turned_back_for=0 if self._retreat.may_cross else self.target.number,
        )

    def _drive(self, board: Board, belief: Belief) -> Decision:
        assert board.map
        situation, layers, controller = situation_of(self._setup, board), board.map.layers, board.controller
        backing = self._retreat.command(belief, layers, situation) if controller.filter_aware else None
        if self._retreat.crossing and controller.filter_aware:
            situation = replace(situation, speed_limit_mps=wary_mps(situation.body))
        wish, reason = self._wish(belief, board.map, situation, controller, backing)
        trajectory = Trajectory.holding(wish) if isinstance(wish, Command) else wish
        return guarded(trajectory, reason, situation, belief.frame)

    def _wish(
        self,
        belief: Belief,
        chart: MapSnapshot,
        situation: Situation,
        controller: Controller,
        backing: Command | None,
    ) -> tuple[Trajectory | Command, Reason | None]:
        """In order of urgency."""
        route, layers = situation.route, chart.layers
        if route.destination.number == 0:
            return _BRAKE, Reason.PLANNING
        if not layers.floor_seen:
            if chart.floor_ratio is None:
                return self._glance.for_floor(belief, situation), Reason.NO_FLOOR
            # A floor that seems too near may be a low platform; one that seems too far is no place to turn.
            look = self._glance.for_floor(belief, situation) if 0.1 < chart.floor_ratio < 1 else _BRAKE
            return look, Reason.DEPTH_SCALE
        turn = self._glance.for_map(belief, layers, situation)
        if backing and belief.tracking != "lost":
            return backing, Reason.BACKING_OUT
        if turn and not self._retreat.crossing:
            return turn, Reason.TRACKING_LOST
        if at_goal := self._arrival.command(belief.frame.stamp_s, situation):
            resting = Reason.SETTLING if belief.tracking == "good" else Reason.TOO_UNCERTAIN
            return at_goal, None if any(at_goal) else resting
        if route.destination.number != self.target.number:
            return _BRAKE, Reason.PLANNING
        if len(route.path) == 0:
            return _BRAKE, route.reason
        wish = controller.plan(situation)
        if isinstance(wish, NoSafeMotion):
            return _BRAKE, Reason.NO_SAFE_MOTION
        return wish, route.reason or (None if wish.commands.any() else Reason.NO_SAFE_MOTION)
