import math
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pilotage.controllers.interface import STEP_S, Situation, Trajectory
from pilotage.core.guard import guard
from pilotage.geometry import Pose2
from pilotage.mapping.grid import Grid, Table
from pilotage.motion import Slip
from pilotage.sim.robot import Pose
from pilotage.sim.standard import STANDARD_BODY as BODY
from pilotage_protocol.plan import Command, Plan

GRID = Grid.around(0, 0, 2)


def facing_edge(gap_m, speed_mps=0.0, yaw=0.0, edge="clearance", speed_limit_mps=0.6):
    """A wall, or the end of seen space, lies across x, `gap_m` from the robot's edge."""
    fields = {name: Table(np.ones(GRID.shape, np.float32), GRID) for name in ("clearance", "room")}
    fields[edge].values[:] = gap_m - GRID.centres()[0]
    return Situation(
        body=BODY,
        pose=Pose2(yaw=yaw),
        pose_covariance=np.zeros((3, 3)),
        slip=Slip(0, 0),
        command=Command(speed_mps),
        intention=Trajectory.holding(Command()),
        speed_limit_mps=speed_limit_mps,
        route=None,
        trackability=None,
        pan_rad=0.0,
        seed=(0, 0),
        **fields,
    )


def furthest_x(knots, yaw):
    """Plays the plan as a robot would that then hears nothing more, and brakes."""
    plan = Plan(frame_stamp_ns=0, step_s=STEP_S, knots=tuple(map(Command._make, knots.tolist())))
    pose, furthest = Pose(yaw=yaw), 0.0
    for now_ms in range(500):
        command = plan.command_at(now_ms * 1_000_000, BODY)
        pose = pose.moved(command.forward_mps / 1000, 0, command.turn_radps / 1000)
        furthest = max(furthest, pose.x)
    return max(
        furthest,
        pose.moved(command.forward_mps * abs(command.forward_mps) / (2 * BODY.max_accel_mps2), 0, 0).x,
    )


@given(
    wish=st.lists(st.tuples(*[st.floats(width=32) | st.floats(-2, 2, width=32)] * 5), min_size=1, max_size=8),
    gap_m=st.floats(0, 0.7),
    speed_mps=st.floats(0, 0.6),
    yaw=st.floats(-math.pi, math.pi),
    edge=st.sampled_from(["clearance", "room"]),
)
def test_whatever_is_wished_the_robot_can_stop_in_free_space(wish, gap_m, speed_mps, yaw, edge):
    with np.errstate(all="ignore"):
        knots, _ = guard(
            Trajectory(np.array(wish, np.float32)), facing_edge(gap_m, speed_mps, yaw, edge), 0.5
        )
    assert furthest_x(knots, yaw) <= gap_m + 0.001
    assert (knots[:, 0] >= np.float32(-0.15)).all() and (abs(knots) <= np.float32([0.6, 0, 1.5, 0, 0])).all()
    assert (abs(np.diff(knots, axis=0)) <= np.array([0.1, 0, 0.4, 0, 0]) + 2e-4).all()


def test_safe_motion_passes_unchanged():
    knots, slowed = guard(Trajectory.holding(Command(0.6)), facing_edge(0.6, speed_mps=0.6), 0.5)
    assert not slowed and knots[:, 0].tolist() == [np.float32(0.6)] * 6


def test_it_slows_before_it_must_stop_outright():
    slower, slowed = guard(Trajectory.holding(Command(0.6)), facing_edge(0.4, speed_mps=0.6), 0.5)
    assert slowed and 0 < slower[-1, 0] < 0.6
    assert len(guard(Trajectory.holding(Command(0.6)), facing_edge(0.1, speed_mps=0.6), 0.5)[0]) == 0


def test_slippery_wheels_need_more_room():
    firm = facing_edge(0.6, speed_mps=0.6)
    assert guard(Trajectory.holding(Command(0.6)), replace(firm, slip=Slip(0.06, 0)), 0.5)[1]


def test_inside_the_margin_it_may_turn_and_leave_but_go_no_deeper():
    assert not guard(Trajectory.holding(Command(turn_radps=1)), facing_edge(-0.02), 0.5)[1]
    assert not guard(Trajectory.holding(Command(0.3)), facing_edge(-0.02, yaw=2.0), 0.5)[1]
    assert not guard(Trajectory.holding(Command(0.3)), facing_edge(-0.02), 0.5)[0].any()


def test_the_speed_limit_is_enforced():
    knots, _ = guard(Trajectory.holding(Command(0.6)), facing_edge(1.5, speed_limit_mps=0.15), 0.5)
    assert knots[:, 0].max() == np.float32(0.15)
