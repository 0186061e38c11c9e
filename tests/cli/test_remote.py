"""The commands that talk to a running service."""

import json
import signal
import subprocess
import sys

import pytest

from pilotage_protocol.messages import Goodbye
from tests.support.robots import Peer, live_robot
from tests.support.services import Process, ServiceThread
from tests.support.waiting import wait_for


@pytest.fixture
def own_service():
    """These commands depend on how many robots a service knows."""
    with ServiceThread() as running:
        yield running


@pytest.fixture
def rover(own_service):
    with live_robot(own_service, "rover", odometry=True):
        own_service.wait_for_status("rover", localised=True, tracking="good")
        yield


@pytest.fixture
def shell(own_service):
    def run(line):
        with Process(*line.split(), "--url", own_service.url) as command:
            status, output = command.finish()
            return status, json.loads(output) if "--json" in line and output else output, command.log

    return run


def test_a_goal_is_waited_for_and_its_failure_is_the_exit_status(shell, rover):
    status, goal, _ = shell("goal 0.7 0 --wait --json")
    assert (status, goal["state"]) == (0, "succeeded")
    status, goal, log = shell("goal 3 0 --wait --timeout 0.2 --json")
    assert (status, goal["reason"], log) == (
        1,
        "timed_out",
        f"pilotage: goal {goal['id']} failed: timed_out\n",
    )


def test_negative_numbers_work_as_typed(shell, rover):
    for line in ("goal -1 -0.5 --yaw -1", "goal --yaw -1e0 -1. -.5", "goal -1e0 -5e-1 --yaw=-1"):
        _, goal, _ = shell(f"{line} --json")
        assert (goal["x"], goal["y"], goal["yaw"]) == (-1, -0.5, -1)


def test_pause_continue_stop_and_resume(shell, rover):
    assert "at (3.00, -1.00): active" in shell("goal 3 -1")[1]
    assert shell("pause --json")[1]["goal"]["state"] == "paused"
    assert shell("status")[1].startswith("rover: paused")
    assert shell("continue --json")[1]["goal"]["state"] == "active"
    assert shell("stop --robot rover --json")[1]["state"] == "stopped"
    status, _, log = shell("goal 1 0")
    assert (status, log.count("\n")) == (1, 1)
    assert "stopped" in log
    assert shell("resume --json")[1]["state"] == "idle"


def test_among_several_robots_only_stop_and_status_need_no_choice(shell, own_service, rover):
    with live_robot(own_service, "other"):
        own_service.wait_for_status("other", connected=True)
        for line in ("goal 1 0", "resume"):
            status, _, log = shell(line)
            assert status == 1
            assert all(word in log for word in ("--robot", "rover", "other"))
        assert [robot["state"] for robot in shell("stop --json")[1]["robots"]] == ["stopped"] * 2
        shell("resume --robot other")
        states = {robot["name"]: robot["state"] for robot in shell("status --json")[1]["robots"]}
        assert states == {"rover": "stopped", "other": "idle"}


def test_a_robot_that_has_left_is_no_second_choice(shell, own_service, rover):
    with Peer(own_service, "gone") as gone:
        gone.hello()
        gone.send(Goodbye())
        own_service.wait_for_status("gone", connected=False)
    assert shell("pause --json")[1]["name"] == "rover"


@pytest.mark.parametrize(
    ("line", "cause"),
    [("goal 1 0", "no robot"), ("goal nan 0 --robot a", "x: "), ("status --robot b", "not_found")],
)
def test_mistakes_get_one_line(shell, line, cause):
    status, output, log = shell(line)
    assert (status, output, log.count("\n")) == (1, "", 1)
    assert cause in log


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_interrupting_a_wait_cancels_the_goal(own_service, rover, ending):
    number = signal.Signals[ending]
    before = signal.signal(number, signal.default_int_handler)  # a child would inherit an ignored signal
    with Process("goal", 3, 0, "--wait", "--url", own_service.url) as command:
        signal.signal(number, before)
        (goal,) = wait_for(lambda: own_service.get("rover/goals"))
        command.process.send_signal(number)
        assert (command.finish()[0], command.log) == (130, "")
    assert own_service.get(f"rover/goals/{goal['id']}")["state"] == "cancelled"


def test_a_stop_loads_nothing_heavy(own_service):
    command = [sys.executable, "-X", "importtime", "-m", "pilotage", "stop", "--url", own_service.url]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert imported & {"httpx", "numpy", "numba", "zmq", "fastapi", "cv2", "scipy"} == {"httpx"}
