"""A robot that drives in real time while its clock, its link or the service fails. Judged by the truth."""

import signal
import statistics
import time

import pytest

from pilotage.filtering.filter import Filter
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_client import Robot
from pilotage_protocol.plan import PLAN_LIFETIME_S
from tests.support.relay import Relay
from tests.support.rig import START, Rig, frozen
from tests.support.robots import ROOM
from tests.support.services import Process, ServiceProcess, ServiceThread
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow
can_freeze = pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="this system cannot freeze a process")

NEAR = (0.3, -0.6)
LARGE_CAMERA = STANDARD_CAMERA.model_copy(
    update={"width": 640, "height": 480, "fx": 384.0, "fy": 384.0, "cx": 319.5, "cy": 239.5}
)


def soak(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


def test_a_clock_that_is_hours_off_and_steps_changes_nothing(service, name):
    rig = Rig(service, name)
    rig.clock_error_s = 5 * 3600
    with rig:
        goal = rig.set_off()
        for step_s in 60, -60, -3600, 1:
            rig.clock_error_s += step_s
            stepped_s = time.monotonic()
            wait_for(lambda since_s=stepped_s: rig.log[-1].frame_s > since_s, 10)
            time.sleep(0.7)
        rig.assert_arrives(goal)
    assert max(given.command.forward_mps for given in rig.log) <= rig.robot.body.max_speed_mps


@pytest.mark.parametrize(
    ("directions", "duration_s"), [((), 5), (["down"], 3), soak(["up"], 5), soak((), 30)], ids=str
)
def test_held_traffic_halts_the_robot_and_its_release_moves_nothing(service, name, directions, duration_s):
    with Rig(service, name) as rig:
        goal, map_id = rig.set_off(), rig.status()["map_id"]
        with rig.relay.held(*directions):
            held_s = time.monotonic()
            time.sleep(duration_s)
        released_s = time.monotonic()
        assert rig.end_of(goal) == ("failed", "disconnected")
        wait_for(lambda: (status := rig.status())["connected"] and status["rates_hz"]["control"] > 2)
        print(f"frames are answered again {time.monotonic() - released_s:.2f} s after the release")
        rig.assert_still_since(held_s + PLAN_LIFETIME_S)
        assert rig.status()["map_id"] == map_id
        rig.assert_arrives(rig.set_off(NEAR))


def test_a_robot_that_starts_first_joins_and_brings_its_stop():
    with (
        Relay(None) as relay,
        Robot(relay.stream, name="early", body=STANDARD_BODY, camera=STANDARD_CAMERA, drive=id) as robot,
    ):
        robot.stop("bumper")
        time.sleep(2.5)
        with ServiceThread() as service:
            relay.target = service.stream
            service.wait_for_status("early", connected=True, reason="stopped_on_robot", detail="bumper")
            service.post("early/resume")
            wait_for(lambda: not robot.stopped)


def test_a_brief_outage_halts_the_robot_and_the_goal_goes_on(service, name):
    with Rig(service, name) as rig:
        goal = rig.set_off(NEAR)
        for outage in rig.relay.held, rig.relay.cut:
            wait_for(lambda: any(rig.log[-1].command))
            with outage():
                began_s = time.monotonic()
                time.sleep(0.7)
                assert not rig.moved_since(began_s + PLAN_LIFETIME_S)
        rig.assert_arrives(goal)


@pytest.mark.parametrize(
    ("camera", "link"),
    [
        (STANDARD_CAMERA, {"bits_per_s": 5e6}),
        soak(LARGE_CAMERA, {"bits_per_s": 5e6}),
        soak(STANDARD_CAMERA, {"bits_per_s": 2e6}),
        soak(STANDARD_CAMERA, {"delay_s": 0.12, "jitter_s": 0.025}),
    ],
    ids=["5 Mbit/s", "5 Mbit/s at 640x480", "2 Mbit/s", "far"],
)
def test_through_a_poor_link_frames_stay_fresh(service, name, camera, link):
    with Rig(service, name, SimulatedRobot(ROOM, START, camera=camera), frame_rate_hz=30, **link) as rig:
        rig.assert_arrives(rig.set_off(NEAR))
        assert rig.status()["dropped_frames"] > 0
    ages_s = [given.at_s - given.frame_s for given in rig.log if any(given.command)]
    assert statistics.median(ages_s[-len(ages_s) // 3 :]) < 0.4


def test_too_much_delay_holds_the_robot_and_says_why(service, name):
    with Rig(service, name) as rig:
        rig.set_off()
        rig.relay.delay_s, slowed_s = 0.3, time.monotonic()
        service.wait_for_status(name, state="waiting", reason="link_too_slow")
        assert not rig.moved_since(slowed_s + PLAN_LIFETIME_S)


def test_a_slow_service_drops_frames_rather_than_lag(service, name, monkeypatch):
    waits_s, update = [], Filter.update

    def slow_update(self, frame, *others):
        waits_s.append(time.monotonic() - frame.stamp_s)
        time.sleep(0.1)
        return update(self, frame, *others)

    monkeypatch.setattr(Filter, "update", slow_update)
    with Rig(service, name, frame_rate_hz=30) as rig:
        wait_for(lambda: len(waits_s) >= 30)
        assert rig.status()["dropped_frames"] > 30
    assert statistics.median(waits_s[-10:]) < 0.3  # A queue would by now hold two seconds.


@can_freeze
def test_a_service_that_freezes_or_is_killed_never_sets_the_robot_off_again(tmp_path):
    with ServiceProcess("--data", tmp_path) as first, Rig(first, "rover") as rig:
        goal = rig.set_off()
        with frozen(first.process):
            frozen_s = time.monotonic()
            time.sleep(3)
        assert rig.end_of(goal) == ("failed", "disconnected")
        rig.assert_still_since(frozen_s + PLAN_LIFETIME_S)

        goal = rig.set_off()
        first.process.kill()
        first.process.wait()
        killed_s = time.monotonic()
        with ServiceProcess("--data", tmp_path, stream=first.stream) as rig.service:
            assert rig.end_of(goal) == ("failed", "shutdown")
            rig.assert_still_since(killed_s + PLAN_LIFETIME_S)
            assert rig.robot.contacts == 0


@can_freeze
def test_a_robot_that_freezes_or_is_killed_loses_its_goal(service, name):
    def goal_under_way():
        service.wait_for_status(name, connected=True, reason="no_goal")
        goal = service.post(f"{name}/goals", x=0, y=0, frame="robot", dwell_s=600)
        return service.wait_for_status(name, reason="dwelling") and goal

    with Process("sim", "--connect", service.stream, "--name", name) as robot:
        goal = goal_under_way()
        with frozen(robot.process):
            assert service.wait_for_end(name, goal)["reason"] == "disconnected"
        goal = goal_under_way()
        robot.process.kill()
        assert service.wait_for_end(name, goal)["reason"] == "disconnected"
