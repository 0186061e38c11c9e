"""Gathers what a controller needs, for the moment at which its plan will reach the wheels."""

import numpy as np

from pilotage.controllers.interface import Situation, Trajectory
from pilotage.core.board import Decision, MapSnapshot
from pilotage.filtering.belief import Belief
from pilotage.geometry import Pose2
from pilotage.mapping.grid import Grid, Table
from pilotage.mapping.layers import Layers
from pilotage.motion import commanded_motion
from pilotage.planning.margins import COMFORT_M, creep_mps, reach_m, wary_mps
from pilotage.planning.route import Route
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import Command

_MAX_MAP_AGE_S = 0.7


def situation_of(
    body: Body, belief: Belief, chart: MapSnapshot, route: Route, last: Decision | None, seed: int
) -> Situation:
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

    radius_m = np.float32(body.outer_radius_m)
    window = Grid.around(pose.x, pose.y, reach_m(body))
    return Situation(
        body=body,
        pose=pose,
        pan_rad=header.pan_rad + command.pan_radps * header.latency_s,
        pose_covariance=belief.pose_covariance,
        slip=belief.slip,
        command=command,
        intention=intention,
        speed_limit_mps=_speed_limit_mps(body, belief, layers),
        clearance=Table(
            layers.clearance(window, body.outer_radius_m + 2 * COMFORT_M).values - radius_m, window
        ),
        room=Table(layers.room(window).values - radius_m, window),
        route=route,
        trackability=chart.trackability,
        seed=(seed, header.sequence),
    )


def _speed_limit_mps(body: Body, belief: Belief, layers: Layers) -> float:
    if not belief.aligned or belief.frame.stamp_s - layers.stamp_s > _MAX_MAP_AGE_S:
        return 0.0  # whatever is ahead now is not reaching the map
    if layers.assuming:
        return creep_mps(body)
    return body.max_speed_mps if belief.tracking == "good" else wary_mps(body)
