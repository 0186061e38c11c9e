"""What outlasts the service."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from pilotage.runtime import store
from pilotage.runtime.store import Store
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.messages import RobotStop
from tests.support.robots import Peer
from tests.support.services import ServiceProcess, ServiceThread


@pytest.mark.slow
def test_goals_stops_and_events_survive_a_kill(tmp_path):
    errand = {"x": 2, "y": 0, "id": "errand"}
    with (
        ServiceProcess("--data", tmp_path) as first,
        Peer(first, "busy") as busy,
        Peer(first, "held") as held,
    ):
        busy.hello()
        held.hello()
        first.post("busy/goals", x=1, y=0)
        first.post("busy/goals", **errand)
        first.post("busy/goals", x=3, y=0, queue=True)
        before, events = first.get("busy/goals"), first.http.get("/v1/service").json()["latest_event_id"]
        first.post("held/stop")
        first.process.kill()
    with (
        ServiceThread(data_dir=tmp_path) as second,
        Peer(second, "busy") as busy,
        Peer(second, "held") as held,
    ):
        after = second.get("busy/goals")
        assert after[0] == before[0]
        assert [(goal["id"], goal["state"], goal["reason"]) for goal in after[1:]] == [
            (goal["id"], "failed", "shutdown") for goal in before[1:]
        ]
        assert [event.goal.state for event in second.fleet.events.after(events) if event.goal] == [
            "failed"
        ] * 2
        assert (second.get("held")["state"], second.get("busy")["state"]) == ("stopped", "disconnected")
        busy.hello()
        held.hello()
        assert second.post("busy/goals", **errand) == after[1]
        assert second.get("busy")["goal"] is None
        assert second.http.post("/v1/robots/held/goals", json=errand).json()["reason"] == "stopped"


def test_a_clean_restart_keeps_what_held_each_robot_and_adds_nothing(tmp_path):
    with (
        ServiceThread(data_dir=tmp_path) as first,
        Peer(first, "bumped") as bumped,
        Peer(first, "slow") as slow,
    ):
        bumped.hello(stop=RobotStop(number=1, reason="'); DROP TABLE robots; --"))
        slow.hello()
        first.post("slow/pause")
        first.http.put("/v1/robots/slow/speed-cap", json={"max_mps": 0.1}).raise_for_status()
        with pytest.raises(PilotageError, match="another service"):
            Store(tmp_path)
    with ServiceThread(data_dir=tmp_path) as second, Peer(second, "slow") as slow:
        assert second.get("bumped")["detail"] == "'); DROP TABLE robots; --"
        slow.hello()
        second.wait_for_status("slow", state="paused", speed_cap_mps=0.1)


def test_a_newer_or_damaged_file_is_named_and_left_alone(tmp_path):
    file = tmp_path / store.FILE
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in (file.read_bytes(), "format version 99"), (b"notes" * 99, "not a database"):
        file.write_bytes(content)
        with pytest.raises(PilotageError, match=cause):
            Store(tmp_path)
        assert file.read_bytes() == content


def test_what_a_full_disk_refused_is_saved_once_there_is_room(tmp_path, monkeypatch, caplog):
    row = RobotStop(number=1, reason="x" * 500)
    monkeypatch.setattr(store, "PATIENCE_S", 0.05)

    async def fill_and_free():
        kept = Store(tmp_path)
        kept._database.execute("PRAGMA max_page_count = 1")
        for key in range(100):
            kept.put("robots", "r", str(key), row)
        while "disk is full" not in caplog.text:
            await kept.settle()
        await kept._worker.run(lambda: kept._database.execute("PRAGMA max_page_count = 100000").close())
        monkeypatch.undo()
        await kept.aclose()
        again = Store(tmp_path)
        assert again.read("robots", RobotStop) == [row] * 100
        await again.aclose()

    asyncio.run(fill_and_free())
