"""`serve`, `sim` and `demo` as processes."""

import json
import math
import os
import re
import signal
import socket
import sys
import time
from pathlib import Path

import pytest

from pilotage_protocol.messages import Goodbye
from pilotage_protocol.plan import Plan
from tests.support.robots import ROOM, Peer
from tests.support.services import COMPILE_S, Api, Process, ServiceProcess
from tests.support.waiting import wait_for

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="finds children in /proc")


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_robot_and_then_the_service(number, tmp_path):
    with ServiceProcess("--data", tmp_path / "data") as service, Peer(service, "rover") as peer:
        peer.hello()
        goal = service.post("rover/goals", x=2, y=0)
        wait_for(lambda: peer.frame() and any(map(any, peer.expect(Plan).knots)))
        service.process.send_signal(number)
        assert peer.expect(Plan, Goodbye).knots == ()
        assert peer.expect(Plan, Goodbye) == Goodbye()
        assert service.finish() == (0, "")
        assert f"goal {goal['id']} cancelled: shutdown" in service.log
        assert "Traceback" not in service.log
        assert (tmp_path / "data" / "service.log").read_text() == service.log


@posix
def test_http_answers_while_kernels_compile_and_an_interrupt_is_clean(tmp_path):
    service = ServiceProcess(env=os.environ | {"PILOTAGE_CACHE": str(tmp_path)})
    try:
        service.wait_until_listening()
        assert service.http.get("/livez").status_code == 200
        assert service.http.get("/readyz").status_code == 503
        service.wait_for_line("compiling kernels")
        service.process.send_signal(signal.SIGINT)
        assert service.finish() == (0, "")
        assert "Traceback" not in service.log
    finally:
        service.__exit__(*sys.exc_info())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            ["serve", "--http", "127.0.0.1:{port}", "--stream", "tcp://127.0.0.1:0"],
            "HTTP on 127.0.0.1:{port}",
        ),
        (["serve", "--http", "127.0.0.1:0", "--stream", "tcp://127.0.0.1:{port}"], "tcp://127.0.0.1:{port}"),
        (["serve", "--controller", "magic", "--http", "127.0.0.1:{port}"], "mpc"),
        (["serve", "--config", "absent.toml"], "absent.toml"),
        (["sim", "absent.json", "--connect", "tcp://127.0.0.1:{port}"], "absent.json"),
        (["sim", "--task", "99", "--connect", "tcp://127.0.0.1:{port}"], "no task 99"),
        (["demo", "--goals", "0"], "at least 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_mistake_gets_one_line(arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Process(*(argument.format(port=port) for argument in arguments)) as command:
            assert command.finish() == (1, "")
            [line] = command.log.splitlines()
    assert cause.format(port=port) in line


@posix
def test_sim_outlives_a_restart_of_the_service_and_reaches_a_goal(tmp_path):
    scene = tmp_path / "room.json"
    scene.write_text(ROOM.model_dump_json())
    with (
        ServiceProcess() as first,
        Process("sim", scene, "--connect", first.stream, "--name", "rover") as sim,
    ):
        wait_for(lambda: first.http.get("/v1/robots").json(), COMPILE_S)
        first.process.kill()
        first.process.wait()
        with ServiceProcess(stream=first.stream) as second:
            second.wait_for_status("rover", reason="no_goal")
            assert second.wait_for_end("rover", second.post("rover/goals", x=1, y=0))["state"] == "succeeded"
            sim.process.terminate()
            assert sim.finish() == (0, "")
            assert "rover: said goodbye" in second.wait_for_line("rover: (said|silent).*")[0]
        x, y = re.search(r"ended at \((\S+), (\S+)\) after 0 collisions", sim.log).groups()
    assert math.dist((float(x), float(y)), (1, 0)) < 0.25


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@linux
def test_a_killed_demo_leaves_no_child():
    with Process("demo", "--http", "127.0.0.1:0") as demo:
        demo.wait_for_line("sim: driving")
        [child] = Path(f"/proc/{demo.process.pid}/task/{demo.process.pid}/children").read_text().split()
        assert is_running(child)
        demo.process.kill()
        wait_for(lambda: not is_running(child))
        assert "Traceback" not in demo.log


@posix
@pytest.mark.slow
def test_the_demo_gives_way_to_the_goal_that_it_suggests():
    with Process("demo", "--http", "127.0.0.1:0", "--json") as demo:
        url, body = demo.wait_for_line(r"curl (http://[^/]+)/v1/robots/sim/goals -d '(.*)'").groups()
        api = Api()
        api.open(url, None)
        api.wait_for_status("sim", state="driving")
        api.post("sim/stop")
        time.sleep(1)
        assert api.post("sim/resume")["goal"] is None
        goal = api.http.post("/v1/robots/sim/goals", content=body).json()
        assert api.wait_for_end("sim", goal, timeout_s=200)["state"] == "succeeded"
        time.sleep(1)
        assert api.get("sim")["goal"] is None
        demo.process.send_signal(signal.SIGINT)
        status, output = demo.finish()
    assert (status, json.loads(output)) == (0, {"goals": 0, "reached": 0, "collisions": 0})
