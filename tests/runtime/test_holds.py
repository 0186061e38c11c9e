"""Stops, pauses and speed caps, when the service or the robot goes away."""

from contextlib import ExitStack

import pytest

from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_client import Robot
from pilotage_protocol.messages import Goodbye, Held, Holds
from tests.support.robots import Peer
from tests.support.services import ServiceThread


def test_a_service_without_data_learns_its_holds_back_from_the_robot():
    with ExitStack() as running:
        service = running.enter_context(ServiceThread())
        with Robot(
            service.stream, name="r", body=STANDARD_BODY, camera=STANDARD_CAMERA, drive=lambda _: None
        ):
            service.wait_for_status("r", connected=True)
            service.http.put("/v1/robots/r/speed-cap", json={"max_mps": 0.1}).raise_for_status()
            for order, state in ("pause", "paused"), ("stop", "stopped"), ("resume", "idle"):
                service.post(f"r/{order}")
                running.close()
                service = running.enter_context(ServiceThread(stream=service.stream))
                service.wait_for_status("r", connected=True, state=state, speed_cap_mps=0.1)


def test_a_stale_hello_undoes_no_resume(service, peer):
    service.post(f"{peer.name}/stop")
    stale = peer.expect(Held, where=lambda held: held.holds.stop).holds
    peer.send(Goodbye())
    service.wait_for_status(peer.name, connected=False)
    service.post(f"{peer.name}/resume")
    peer.hello(holds=stale)
    assert service.get(peer.name)["state"] == "idle"


def test_a_stop_during_shutdown_reaches_the_disk_and_the_robot(tmp_path):
    with ServiceThread(data_dir=tmp_path) as first, Peer(first, "r") as peer:
        peer.hello()
        first.loop.call_soon_threadsafe(first.fleet.shut_down)
        peer.expect(Goodbye)
        assert first.post("r/stop")["reason"] == "stopped"
        peer.expect(Held, where=lambda held: held.holds.stop == "stopped")
    with ServiceThread(data_dir=tmp_path) as second:
        assert second.get("r")["state"] == "stopped"


@pytest.mark.parametrize("holds", [Holds(stop="stopped"), Holds(paused=True), Holds(speed_cap_mps=0.1)])
def test_a_held_robot_makes_room_only_when_it_is_deleted(holds):
    with ServiceThread(max_robots=1) as small, Peer(small, "old") as old, Peer(small, "new") as new:
        old.hello(holds=holds)
        assert small.http.delete("/v1/robots/old").json()["reason"] == "name_in_use"
        old.send(Goodbye())
        small.wait_for_status("old", connected=False)
        assert "max_robots" in new.hello().reason
        assert small.http.delete("/v1/robots/old").status_code == 204
        assert new.hello().type == "welcome"
