"""One robot's stage raises, hangs or fills its memory."""

import sys
import threading

import pytest

from pilotage.core.journal import STAGES
from pilotage.core.stages import Stages
from pilotage.filtering.filter import Filter
from pilotage.runtime import driver
from pilotage_protocol.plan import Plan
from tests.support.robots import Peer, answered, driving
from tests.support.services import ServiceProcess, ServiceThread
from tests.support.waiting import wait_for


def break_once(monkeypatch, stage, fault):
    faults, run = [fault], getattr(Stages, stage)

    def broken(self, board):
        if faults:
            faults.pop()()
        return run(self, board)

    monkeypatch.setattr(Stages, stage, broken)


def stopped_status(peer, service):
    def look():
        peer.frame()
        status = service.get(peer.name)
        return status["state"] == "stopped" and status

    return wait_for(look)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("cause", ["ZeroDivisionError", "SystemExit", "stalled"])
def test_a_stage_that_fails_stops_its_robot_until_resumed(peer, service, monkeypatch, stage, cause):
    goal, let_go = driving(peer, service), threading.Event()
    fault = {"ZeroDivisionError": lambda: 1 / 0, "SystemExit": sys.exit, "stalled": let_go.wait}[cause]
    with monkeypatch.context() as patch:
        patch.setattr(driver, "_RESTART_S", 0)
        break_once(patch, stage, fault)
        if cause == "stalled":
            patch.setattr(driver, "TICK_S", driver.STALL_S / 6)
        status = stopped_status(peer, service)
    assert status["reason"] == service.wait_for_end(peer.name, goal)["reason"] == "internal_error"
    assert stage in status["detail"] and cause in status["detail"]
    peer.expect(Plan, where=lambda plan: not plan.knots)
    service.post(f"{peer.name}/resume")
    driving(peer, service)
    service.post(f"{peer.name}/stop")  # Else its route stage would take the next test's fault.
    let_go.set()


def test_a_broken_stage_is_replaced_and_other_robots_carry_on(peer, service, name, monkeypatch, caplog):
    broken, update = [], Filter.update

    def fragile_update(self, frame, *others):
        if frame.header.frame_number == 13 or self in broken:
            broken.append(self)
            raise ZeroDivisionError("unlucky")
        return update(self, frame, *others)

    monkeypatch.setattr(Filter, "update", fragile_update)
    with Peer(service, f"{name}-other") as other:
        other.hello()
        goal = driving(other, service)
        peer.frame(frame_number=13)
        service.wait_for_status(peer.name, reason="internal_error")
        assert answered(other).knots
        assert service.get(other.name)["goal"]["id"] == goal["id"]
    assert "Traceback" in caplog.text
    service.post(f"{peer.name}/resume")
    driving(peer, service)


def test_a_full_map_stops_its_robot_for_good():
    with ServiceThread(max_map_mb=1) as small, Peer(small, "rover") as peer:
        peer.hello()
        assert "max_map_mb" in stopped_status(peer, small)["detail"]
        assert small.post("rover/resume")["reason"] == "map_full"
        peer.hello(run_id="second")
        assert small.post("rover/resume")["state"] == "idle"


HANGING = """
import sys, threading
from pilotage.cli.main import main
from pilotage.core.stages import Stages
run = Stages.map
def hang(self, board):
    return threading.Event().wait() if board.frame.header.frame_number else run(self, board)
Stages.map = hang
sys.exit(main())
"""


@pytest.mark.slow
def test_a_hung_stage_does_not_keep_the_service_from_exiting():
    with ServiceProcess(program=(sys.executable, "-c", HANGING)) as service, Peer(service, "rover") as peer:
        peer.hello()
        answered(peer, frame_number=1)
        assert "stalled" in stopped_status(peer, service)["detail"]
        service.process.terminate()
        assert service.finish(20)[0] == 0
