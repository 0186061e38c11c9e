"""The two ends of a control step: from the board to a situation, and from a wish to a guarded plan."""

import math

import numpy as np

from pilotage.controllers.interface import STEP_S, Situation, Trajectory
from pilotage.core.board import Board, Decision
from pilotage.core.guard import guard
from pilotage.core.journal import Setup
from pilotage.filtering.belief import Belief
from pilotage.frame import Frame
from pilotage.geometry import Pose2
from pilotage.mapping.grid import Grid, Table
from pilotage.mapping.layers import Layers
from pilotage.motion import commanded_motion
from pilotage.planning.margins import COMFORT_M, creep_mps, reach_m, wary_mps
from pilotage.planning.route import Destination, Route
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import PLAN_LIFETIME_S, Command, Plan
from pilotage_protocol.reasons import Reason

_MAX_MAP_AGE_S = 0.7
_MAX_LATENCY_S = 0.8 * PLAN_LIFETIME_S


def held_up(board: Board) -> Decision | None:
    """A halt, if no motion at all can be planned."""
    assert board.belief
    frame = board.belief.frame
    if frame.header.latency_s > _MAX_LATENCY_S:
        return Decision.halt(frame, Reason.LINK_TOO_SLOW)
    return Decision.halt(frame, Reason.PLANNING) if board.map is None else None


def guarded(wish: Trajectory, reason: Reason | None, situation: Situation, frame: Frame) -> Decision:
    header = frame.header
    knots, slowed = guard(wish, situation, PLAN_LIFETIME_S - header.latency_s)
    commands = tuple(map(Command._make, knots.tolist()))
    plan = Plan(frame_stamp_ns=header.stamp_ns, start_s=header.latency_s, step_s=STEP_S, knots=commands)
    return Decision(plan, Reason.GUARD if slowed else reason, trajectory=wish)


def situation_of(setup: Setup, board: Board) -> Situation:
    body, belief, chart, last = setup.body, board.belief, board.map, board.decision
    assert belief and chart
    header, layers = belief.frame.header, chart.layers
    arrives_ns = header.stamp_ns + round(header.latency_s * 1e9)
    command, intention, meanwhile = Command(), Trajectory.holding(Command()), Pose2()
    if last and last.trajectory and last.plan.knots:
        command = last.plan.command_at(arrives_ns, body)
        elapsed_s = (arrives_ns - last.plan.frame_stamp_ns) * 1e-9 - last.plan.start_s
        intention = last.trajectory.later(max(elapsed_s, 0.0), len(last.trajectory.commands))
        # Until then the robot plays earlier plans, and a slow base is still obeying older commands.
        delay_ns = round(body.actuation_delay_s * 1e9)
        coming = [
            (at, last.plan.command_at(at, body)) for at in range(header.stamp_ns, arrives_ns, 20_000_000)
        ]
        applied = [entry for entry in header.applied if entry[0] < header.stamp_ns]
        meanwhile = commanded_motion(applied + coming, header.stamp_ns - delay_ns, arrives_ns)
    pose = belief.pose.compose(meanwhile)

    if board.speed_cap_mps is not None and board.speed_cap_mps < body.max_speed_mps:
        body = body.model_copy(update={"max_speed_mps": board.speed_cap_mps})
    radius_m = np.float32(body.outer_radius_m)
    window = Grid.around(pose.x, pose.y, reach_m(setup.body))
    return Situation(
        body=body,
        pose=pose,
        pan_rad=header.pan_rad + command.pan_radps * header.latency_s,
        pose_covariance=belief.pose_covariance,
        slip=belief.slip,
        command=command,
        intention=intention,
        speed_limit_mps=min(_speed_limit_mps(body, belief, layers), _meeting_speed_mps(body, pose, layers)),
        clearance=Table(
            layers.clearance(window, body.outer_radius_m + 2 * COMFORT_M).values - radius_m, window
        ),
        room=Table(layers.room(window).values - radius_m, window),
        route=board.route or Route.on_the_spot(Destination(0, *pose, 0.0), pose, pose.yaw),
        trackability=chart.trackability,
        seed=(setup.seed, header.sequence),
    )


def _speed_limit_mps(body: Body, belief: Belief, layers: Layers) -> float:
    if not belief.aligned or belief.frame.stamp_s - layers.stamp_s > _MAX_MAP_AGE_S:
        return 0.0  # whatever is ahead now is not reaching the map
    if layers.assuming:
        return creep_mps(body)
    return body.max_speed_mps if belief.tracking == "good" else wary_mps(body)


def _meeting_speed_mps(body: Body, pose: Pose2, layers: Layers) -> float:
    """From this it can stop in half the gap to anything that moves, which may need the other half."""
    ahead, aside = ((layers.moving() - pose[:2]) @ pose.matrix()[:2, :2]).T
    gap_m = np.hypot(ahead, aside)[ahead > 0].min(initial=np.inf) - body.outer_radius_m - COMFORT_M / 2
    lag_mps = body.max_accel_mps2 * PLAN_LIFETIME_S
    return math.sqrt(lag_mps**2 + body.max_accel_mps2 * max(gap_m, 0)) - lag_mps
