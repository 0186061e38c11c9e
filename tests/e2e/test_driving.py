"""A simulated robot on the SDK, driven over real sockets and judged by where it truly is."""

import logging
import math
import time

from pilotage.lockstep.replay import replay
from pilotage.runtime.stream import Stream
from pilotage_protocol.plan import Plan
from tests.support.robots import live_robot
from tests.support.services import ServiceThread
from tests.support.waiting import wait_for


def wait_until_moving(live):
    travelled_m = live.robot.travelled_m
    wait_for(lambda: live.robot.travelled_m > travelled_m + 0.1)


def assert_comes_to_rest(live):
    time.sleep(0.7)
    pose = live.robot.pose
    time.sleep(0.5)
    assert live.robot.pose == pose


def assert_reached(service, name, live, goal):
    ended = service.wait_for_end(name, goal)
    assert (ended["state"], ended["reason"]) == ("succeeded", "arrived")
    assert math.dist(live.robot.pose[:2], (goal["x"], goal["y"])) < 0.25
    assert live.robot.contacts == 0


def test_two_robots_reach_their_own_goals(service, caplog):
    caplog.set_level(logging.INFO, "pilotage")
    with live_robot(service, "east") as east, live_robot(service, "west", (0.0, -1.0, 3.0)) as west:
        service.wait_for_status("east", reason="no_goal")
        service.wait_for_status("west", reason="no_goal")
        east_goal, west_goal = (
            service.post("east/goals", x=1.2, y=0),
            service.post("west/goals", x=-1, y=-0.5),
        )
        assert_reached(service, "east", east, east_goal)
        assert_reached(service, "west", west, west_goal)
        assert service.get("east")["rates_hz"]["control"] > 0
    assert f"east: goal {east_goal['id']} succeeded: arrived" in caplog.messages
    assert "west: driving" in caplog.messages


def test_pause_continue_stop_and_resume(service, name):
    with live_robot(service, name) as live:
        service.wait_for_status(name, reason="no_goal")
        goal = service.post(f"{name}/goals", x=3, y=-1)
        wait_until_moving(live)
        assert service.post(f"{name}/pause")["goal"]["state"] == "paused"
        assert_comes_to_rest(live)
        assert service.post(f"{name}/continue")["goal"]["id"] == goal["id"]
        wait_until_moving(live)
        service.post(f"{name}/stop")
        service.post(f"{name}/resume")
        assert_comes_to_rest(live)
        assert_reached(service, name, live, service.post(f"{name}/goals", x=0.5, y=0, frame="robot"))


def test_replaying_a_live_journal_gives_the_commands_that_were_sent(monkeypatch):
    sent, send = [], Stream.send

    def noting_send(self, peer, message):
        if isinstance(message, Plan):
            sent.append(message)
        return send(self, peer, message)

    monkeypatch.setattr(Stream, "send", noting_send)
    with ServiceThread(keep_journals=True) as service, live_robot(service, "rover", frame_rate_hz=30) as live:
        service.wait_for_status("rover", reason="no_goal")
        service.post("rover/goals", x=3, y=1)
        wait_until_moving(live)
        service.post("rover/pause")
        service.post("rover/continue")
        assert_reached(service, "rover", live, service.post("rover/goals", x=1, y=-0.3))
        service.http.post("/v1/robots/rover/goals", json={"x": 900, "y": 0})
    replayed = replay(service.journals["rover"])
    assert sum(any(map(any, plan.knots)) for plan in sent) > 10
    assert replayed[: len(sent)] == sent
    assert not any(plan.knots for plan in replayed[len(sent) :]), "only halts come after the robot has left"
