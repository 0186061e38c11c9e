"""Stops, pauses and speed caps, when the service or the robot goes away."""

from contextlib import ExitStack

from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_client import Robot
from pilotage_protocol.messages import Goodbye, Held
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
