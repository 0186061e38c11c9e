import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotage.core.journal import STAGES, Setup
from pilotage.core.mission import MAX_FINISHED_GOALS, Mission
from pilotage.core.navigator import Navigator
from pilotage.core.orders import (
    Cancel,
    CapSpeed,
    Continue,
    LetGo,
    Link,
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
from pilotage.geometry import Pose2
from pilotage.sim.robot import Pose
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.schemas import GoalRequest
from tests.support.worlds import assert_reaches, box, room, simulate


def idle(**changes):
    return Navigator(Setup(**{"body": STANDARD_BODY, "camera": STANDARD_CAMERA, **changes}))


def submit(goal_id, x=1.0, **options):
    return Submit(GoalRequest(x=x, y=0, **options), goal_id)


def states(navigator):
    return [(goal.state, goal.reason) for goal in navigator.mission.goals.values()]


ids = st.sampled_from("abcdef")
orders = st.one_of(
    st.builds(submit, ids, queue=st.booleans(), timeout_s=st.sampled_from([1.5, 99])),
    st.builds(Cancel, ids),
    st.sampled_from([Pause(), Continue(), Stop(), Resume(), Link(False), Link(True), Tick()]),
)


@given(st.lists(orders, max_size=30))
def test_any_orders_leave_a_consistent_mission(sequence):
    navigator = idle()
    mission, ended = navigator.mission, {}
    for now_s, order in enumerate(sequence):
        could_move = navigator.board.target is not None
        with suppress(RefusedError):
            navigator.order(now_s, order)
        leading = [goal for goal in mission.goals.values() if goal.state in ("active", "paused")]
        unfinished = [goal for goal in mission.goals.values() if not goal.finished]
        assert leading == unfinished[:1]
        assert (navigator.board.target is not None) == any(goal.state == "active" for goal in leading)
        assert not unfinished or (mission.connected and not mission.stop)
        assert could_move or navigator.board.target is None or isinstance(order, Submit | Continue)
        for goal in mission.goals.values():
            if goal.finished:
                assert goal.reason and ended.setdefault(goal.id, goal) == goal


@pytest.mark.parametrize(
    ("before", "order", "reason"),
    [
        (Stop(), submit("a"), "stopped"),
        (Link(False), submit("a"), "disconnected"),
        (Tick(), submit("a", map_id="other"), "wrong_map"),
        (Tick(), submit("a", x=501), "goal_too_far"),
        (submit("a"), submit("a", x=2), "id_in_use"),
        (Tick(), Cancel("a"), "not_found"),
    ],
)
def test_a_refusal_changes_nothing(before, order, reason):
    navigator = idle()
    navigator.order(0, before)
    goals = dict(navigator.mission.goals)
    with pytest.raises(RefusedError) as refusal:
        navigator.order(0, order)
    assert refusal.value.reason == reason and navigator.mission.goals == goals


def test_a_repeated_request_does_not_start_the_goal_again():
    navigator = idle()
    for order in (submit("a"), submit("b"), submit("a")):
        navigator.order(0, order)
    assert states(navigator) == [("preempted", "replaced"), ("active", None)]


def test_a_pause_stops_the_goals_clock_and_a_failure_takes_the_queue():
    navigator = idle()
    for now_s, order in [
        (0, submit("a", timeout_s=2)),
        (0, submit("b", queue=True)),
        (1, Pause()),
        (50, Continue()),
    ]:
        navigator.order(now_s, order)
    assert states(navigator) == [("active", None), ("queued", None)]
    navigator.order(51.5, Tick())
    assert states(navigator) == [("failed", "timed_out"), ("cancelled", "earlier_goal_failed")]


def test_a_goal_in_the_robots_frame_is_fixed_in_the_map():
    navigator = idle(start=(5, 5, math.pi / 2))
    navigator.order(0, submit("a", x=2, yaw=0.5, frame="robot"))
    goal = navigator.mission.current
    assert (goal.x, goal.y, goal.yaw) == pytest.approx((5, 7, math.pi / 2 + 0.5))


def test_history_is_bounded():
    mission = Mission()
    for number in range(MAX_FINISHED_GOALS + 50):
        mission.submit(str(number), GoalRequest(x=0, y=0), Pose2())
    assert len(mission.goals) == MAX_FINISHED_GOALS + 1 and "0" not in mission.goals


@pytest.mark.parametrize(("pitch_rad", "fault"), [(-0.6, "sees no floor"), (0.6, "robot's height")])
def test_a_camera_that_cannot_watch_the_way_is_refused(pitch_rad, fault):
    with pytest.raises(PilotageError, match=fault):
        idle(camera=STANDARD_CAMERA.model_copy(update={"pitch_rad": pitch_rad}))


def test_a_plan_that_was_being_made_during_a_stop_is_not_sent():
    simulation = simulate(room())
    simulation.submit(4, 0)
    simulation.run(3)
    navigator, now_s = simulation.navigator, simulation.clock.now_s
    step = navigator.begin("control", now_s)
    navigator.order(now_s, Stop())
    assert navigator.board.decision.plan.knots == ()
    late = navigator.run(step)
    navigator.finish(step, late, now_s)
    assert late.plan.knots[-1].forward_mps > 0 and navigator.board.decision.plan.knots == ()


def test_a_new_goal_takes_over_without_a_stop():
    simulation = simulate(room())
    simulation.submit(4, 0)
    simulation.run(4)
    replaced_at = len(simulation.samples)
    simulation.submit(4, 1)
    simulation.run(1.5)
    assert min(sample.command.forward_mps for sample in simulation.samples[replaced_at:]) > 0.3


def test_queued_goals_are_driven_in_turn_with_their_dwell():
    simulation = simulate(room())
    first = simulation.submit(1.2, 0, dwell_s=2)
    second = simulation.wait(simulation.submit(2.5, 0.5, queue=True))
    assert second.state == "succeeded" == simulation.navigator.mission.goal(first).state
    dwelling = [sample for sample in simulation.samples if sample.reason == "dwelling"]
    assert len(dwelling) == pytest.approx(20, abs=1) and math.dist(dwelling[0].truth[:2], (1.2, 0)) < 0.16


def hold(simulation, order, duration_s):
    for _ in range(round(duration_s / 0.2)):
        simulation.order(order)
        simulation.run(0.2)


def test_steering_outranks_a_goal_passes_the_guard_and_leaves_the_goal_paused():
    simulation = simulate(room(box(2, -1, 2.5, 1)), motion_noise=0.3)
    simulation.submit(-1, 0, id="a")
    hold(simulation, Steer(9.0, 0.0), 12)
    assert 1.6 < simulation.robot.pose.x < 1.8 and simulation.robot.contacts == 0
    hold(simulation, Steer(0.0, 1.0), 1)
    simulation.order(LetGo())
    simulation.run(0.01)
    assert not any(simulation.onboard.command) and simulation.navigator.mission.goal("a").state == "paused"


@pytest.mark.parametrize(("ending", "within_s"), [(Tick(), 0.35), (Stop(), 0.01)])
def test_steering_ends_when_it_is_not_repeated_or_on_a_stop(ending, within_s):
    simulation = simulate(room())
    hold(simulation, Steer(0.0, 1.0), 2)
    assert simulation.onboard.command.turn_radps == 1
    simulation.order(ending)
    simulation.run(within_s)
    assert not any(simulation.onboard.command)


def test_the_speed_cap_and_the_controller_change_while_driving():
    simulation = simulate(room())
    goal_id = simulation.submit(4, 0)
    simulation.run(4)
    with pytest.raises(RefusedError, match="choose from filter-aware"):
        simulation.order(SwitchController("other"))
    simulation.order(SwitchController("mpc"))
    simulation.order(CapSpeed(0.25))
    simulation.run(0.6)
    capped_at = len(simulation.samples)
    paths, valid = simulation.navigator.board.decision.trajectory.search.paths(30)
    assert len(paths) == len(valid) == 30 and math.dist(paths[0, 0], simulation.robot.pose[:2]) < 0.1
    assert simulation.wait(goal_id).state == "succeeded"
    assert max(sample.command.forward_mps for sample in simulation.samples[capped_at:]) == 0.25


def test_a_robot_that_is_set_down_elsewhere_drives_on_in_its_map():
    simulation = simulate(room(box(2, -1, 2.2, 1, top=2.4)))
    assert simulation.go_to(1, 0).state == "succeeded"
    for pose in [(4, 1, 3.0), (0, 0, 0)]:
        simulation.robot.pose = Pose(*pose)
        simulation.order(Place(Pose2(*pose)))
        simulation.run(0.5)
        assert_reaches(simulation, 1, 1)


@pytest.mark.parametrize("stage", STAGES)
def test_it_drives_on_after_a_stage_is_restarted(stage):
    simulation = simulate(room())
    assert_reaches(simulation, 1, 0)
    for order in (Stop(), Restart(stage), Resume()):
        simulation.order(order)
    assert_reaches(simulation, 2.5, 0.5)
