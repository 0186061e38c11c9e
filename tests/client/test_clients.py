"""Both HTTP clients, against the real service."""

import asyncio
import inspect
import math

import pytest

from pilotage_client import AsyncClient, Client, GoalError, Reason, ServiceError, async_client, client
from tests.support.robots import live_robot


@pytest.fixture(params=[Client, AsyncClient])
def api(request, service):
    """The client, and a function that gives the result of a call to either kind."""
    with asyncio.Runner() as runner:

        def result(value):
            return runner.run(value) if inspect.iscoroutine(value) else value

        opened = request.param(service.url)
        yield opened, result
        result(opened.close())


@pytest.fixture
def simulated(service, name):
    with live_robot(service, name, odometry=True) as live:
        service.wait_for_status(name, localised=True, tracking="good")
        yield live.robot


def test_wait_returns_once_the_robot_has_arrived(api, name, simulated):
    http, result = api
    goal = result(result(http.robot(name).go_to(0.7, 0)).wait())
    assert (goal.state, goal.reason) == ("succeeded", Reason.ARRIVED)
    assert math.dist(simulated.pose[:2], (0.7, 0)) < 0.25
    assert result(http.robot(name).goals()) == [goal]
    assert result(http.robot(name).map_png()).startswith(b"\x89PNG")


def test_wait_raises_with_the_reason(api, name, simulated):
    http, result = api
    robot = http.robot(name)
    replaced, cancelled = (result(robot.go_to(3, 0, dwell_s=100)) for _ in range(2))
    assert result(cancelled.cancel()).state == "cancelled"
    hurried = result(robot.go_to(3, 0, timeout_s=0.2))
    for goal, reason in [(replaced, "replaced"), (cancelled, "cancelled"), (hurried, "timed_out")]:
        with pytest.raises(GoalError, match=reason) as raised:
            result(goal.wait())
        assert (raised.value.reason, raised.value.goal.id) == (reason, goal.id)


def test_pause_keeps_the_goal_and_stop_latches(api, name, simulated):
    http, result = api
    robot = http.robot(name)
    goal = result(robot.go_to(3, 0, dwell_s=100))
    assert result(robot.pause()).goal.state == "paused"
    assert result(robot.continue_()).goal.state == "active"
    assert result(robot.stop()).state == "stopped"
    assert result(goal.status()).state == "cancelled"
    with pytest.raises(ServiceError) as raised:
        result(robot.go_to(1, 0))
    assert (raised.value.status_code, raised.value.reason) == (409, Reason.STOPPED)
    assert result(robot.resume()).state == "idle"
    assert name in {status.name for status in result(http.stop_all()) if status.state == "stopped"}
    assert name in {status.name for status in result(http.robots())}


def test_a_refused_goal_leaves_its_namesake_running(api, name, simulated):
    http, result = api
    goal = result(http.robot(name).go_to(3, 0, id="once", dwell_s=100))
    with pytest.raises(ServiceError, match="id_in_use"):
        result(http.robot(name).go_to(2, 0, id="once"))
    assert result(goal.status()).state == "active"


def test_an_unknown_robot_is_named(api):
    http, result = api
    with pytest.raises(ServiceError, match="nobody") as raised:
        result(http.robot("nobody").status())
    assert (raised.value.status_code, raised.value.reason) == (404, Reason.NOT_FOUND)


def test_cancelling_the_task_cancels_the_goal(service, name, simulated):
    async def give_up():
        async with AsyncClient(service.url) as http:
            goal = await http.robot(name).go_to(3, 0, dwell_s=100)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(goal.wait(), 0.3)
            return await goal.status()

    assert asyncio.run(give_up()).state == "cancelled"


@pytest.mark.parametrize("kind", ["Client", "RemoteRobot", "RemoteGoal"])
def test_the_two_clients_take_the_same_calls(kind):
    def calls(cls):
        methods = {key: value for key, value in vars(cls).items() if not key.startswith("_")}
        return {key: list(inspect.signature(method).parameters) for key, method in methods.items()}

    assert calls(getattr(client, kind)) == calls(getattr(async_client, f"Async{kind}"))
