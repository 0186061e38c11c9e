import time

import pytest

from pilotage_client import Client, ServiceError
from pilotage_protocol.plan import Plan
from tests.support.waiting import wait_for


def moving_plan(peer, before=lambda: None):
    def answer():
        before()
        stamp_ns = peer.frame().stamp_ns
        plan = peer.expect(Plan, where=lambda plan: plan.frame_stamp_ns == stamp_ns)
        return plan.moves and plan

    return wait_for(answer)


def test_the_controller_and_the_cap_change_while_driving(service, peer):
    goal = service.post(f"{peer.name}/goals", x=2, y=0)
    moving_plan(peer)
    with Client(service.url) as client:
        robot = client.robot(peer.name)
        assert robot.set_controller("mpc").controller == "mpc"
        with pytest.raises(ServiceError, match="filter-aware"):
            robot.set_controller("magic")
        assert robot.cap_speed(0.05).speed_cap_mps == 0.05
        moving_plan(peer)  # It begins at the old speed.
        assert max(knot.forward_mps for _ in range(5) for knot in moving_plan(peer).knots) < 0.051
        status = robot.cap_speed(None)
    assert (status.controller, status.speed_cap_mps, status.goal.id) == ("mpc", None, goal["id"])


def test_steering_outranks_a_goal_and_ends_on_release(service, peer):
    path = f"/v1/robots/{peer.name}/steering"
    service.post(f"{peer.name}/goals", x=2, y=0)
    moving_plan(peer)
    plan = moving_plan(peer, lambda: service.http.put(path, json={"turn_radps": -1}).raise_for_status())
    assert plan.knots[-1].turn_radps < 0 and plan.knots[-1].forward_mps == 0
    service.http.delete(path).raise_for_status()
    assert service.get(peer.name)["state"] == service.get(peer.name)["goal"]["state"] == "paused"
    peer.expect(Plan, where=lambda plan: not plan.moves)


def test_steering_is_refused_by_an_old_view_or_a_stop(service, peer):
    path = f"/v1/robots/{peer.name}/steering"
    late = service.http.put(path, json={"forward_mps": 0.2, "seen_at": time.time() - 30})
    service.post(f"{peer.name}/stop")
    stopped = service.http.put(path, json={"forward_mps": 0.2})
    assert [answer.json()["reason"] for answer in (late, stopped)] == ["link_too_slow", "stopped"]


@pytest.mark.parametrize(
    ("setting", "body"),
    [
        ("speed-cap", "{}"),
        ("speed-cap", '{"max_mps": 0}'),
        ("steering", '{"forward_mps": NaN}'),
        ("steering", '{"forward": 1}'),
        ("steering", '{"forward_mps": 0.1, "seen_at": 1e12}'),
        ("controller", '{"name": 3}'),
    ],
)
def test_a_bad_setting_is_refused(service, peer, setting, body):
    answer = service.http.put(f"/v1/robots/{peer.name}/{setting}", content=body)
    assert (answer.status_code, answer.json()["reason"]) == (422, "invalid_request")


@pytest.mark.parametrize(("method", "lifting"), [("POST", "continue"), ("DELETE", "steering")])
def test_a_pause_ends_steering_and_bars_it(service, peer, method, lifting):
    def steer():
        return service.http.put(f"/v1/robots/{peer.name}/steering", json={"turn_radps": 1})

    moving_plan(peer, lambda: steer().raise_for_status())
    assert service.post(f"{peer.name}/pause")["state"] == "paused"
    peer.expect(Plan, where=lambda plan: not plan.moves)
    assert steer().json()["reason"] == "paused"
    service.http.request(method, f"/v1/robots/{peer.name}/{lifting}").raise_for_status()
    moving_plan(peer, lambda: steer().raise_for_status())
