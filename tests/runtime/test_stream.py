"""The robots' stream, spoken by a bare socket."""

import gc
import logging
import threading
import weakref

import msgpack
import numpy as np
import pytest

from pilotage.filtering.filter import Filter
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.images import encode_colour, encode_depth
from pilotage_protocol.messages import Ack, Goodbye, Heartbeat, Refusal, Release, RobotStop
from pilotage_protocol.plan import Plan
from pilotage_protocol.wire import VERSION
from tests.support.robots import Peer, answered, driving, images
from tests.support.services import ServiceThread
from tests.support.waiting import wait_for


def test_a_frame_is_acknowledged_and_answered(peer, service):
    header = peer.frame()
    assert peer.expect(Ack, Plan) == Ack(sequence=0)
    assert peer.expect(Plan) == Plan(frame_stamp_ns=header.stamp_ns)
    status = service.get(peer.name)
    assert status["pose"] == pytest.approx({"x": 0, "y": 0, "yaw": 0}, abs=0.02)
    assert status["dropped_frames"] == 0
    assert 0 < status["latency_ms"]["p50"] <= status["latency_ms"]["p99"]


def test_a_stranger_is_told_to_say_hello(service, name):
    with Peer(service, name) as stranger:
        assert stranger.beat().code == "unknown_robot"
        stranger.frame()
        assert stranger.expect(Ack).sequence == 0
        assert stranger.expect(Refusal).code == "unknown_robot"


BAD_FRAMES = {
    "not one zstd frame": lambda depth, colour: (b"noise", colour),
    "need 153600": lambda depth, colour: (encode_depth(np.zeros((48, 64), np.uint16)), colour),
    "no depth image": lambda depth, colour: (b"", colour),
    "not a JPEG": lambda depth, colour: (depth, b"noise"),
    "is 64x48": lambda depth, colour: (depth, encode_colour(np.zeros((48, 64, 3), np.uint8))),
    "3 part(s), not 2": lambda depth, colour: (depth,),
}


@pytest.mark.parametrize("cause", BAD_FRAMES)
def test_a_malformed_frame_is_named_and_the_next_is_answered(peer, cause):
    peer.send(peer.header(stamp_ns=10**18), *BAD_FRAMES[cause](*images()))
    assert peer.expect(Ack).sequence == 0
    refusal = peer.expect(Refusal)
    assert refusal.code == "bad_message"
    assert cause in refusal.reason
    answered(peer)


@pytest.mark.parametrize(
    ("header", "code", "cause"),
    [
        (b"", "bad_message", "msgpack"),
        (b"\xc1", "bad_message", "msgpack"),
        (msgpack.packb({"version": VERSION, "type": "dance"}), "bad_message", "dance"),
        (msgpack.packb({"version": VERSION + 1, "type": "heartbeat"}), "unsupported", "version"),
        (bytes(100_000), "bad_message", "limit"),
    ],
    ids=["empty", "garbage", "type", "version", "size"],
)
def test_a_malformed_header_is_named(peer, header, code, cause):
    peer.send(header)
    refusal = peer.expect(Refusal)
    assert refusal.code == code
    assert cause in refusal.reason
    answered(peer)


def test_a_frame_with_a_bad_header_still_returns_its_credit(peer):
    peer.send(
        msgpack.packb({"version": VERSION, "type": "frame", "sequence": 7, "stamp_ns": "now"}), *images()
    )
    assert peer.expect(Ack).sequence == 7
    assert "stamp_ns" in peer.expect(Refusal).reason


def test_a_run_of_bad_frames_makes_few_log_lines(peer, caplog):
    for _ in range(20):
        peer.send(peer.header(), b"noise", b"")
        peer.expect(Refusal)
    assert 1 <= sum("dropped a frame" in line for line in caplog.messages) < 5


def test_stale_stuck_and_missing_frames_are_counted(peer, service):
    first = answered(peer, frame_number=1)
    peer.frame(frame_number=1)
    assert "stuck" in peer.expect(Refusal).reason
    peer.frame(frame_number=2, stamp_ns=first.frame_stamp_ns)
    assert "stamp_ns" in peer.expect(Refusal).reason
    answered(peer, frame_number=3, sequence=peer.sequence + 6)
    assert service.get(peer.name)["dropped_frames"] == 1 + 1 + 5


def test_a_busy_filter_is_given_only_the_newest_frame(peer, service, monkeypatch):
    seen, go_on, update = [], threading.Event(), Filter.update

    def held_update(self, frame, *others):
        seen.append(frame.header.sequence)
        go_on.wait(30)
        return update(self, frame, *others)

    monkeypatch.setattr(Filter, "update", held_update)
    peer.frame()
    wait_for(lambda: seen)
    newest = [peer.frame() for _ in range(5)][-1]
    peer.beat()
    go_on.set()
    peer.expect(Plan, where=lambda plan: plan.frame_stamp_ns == newest.stamp_ns)
    assert seen == [0, 5]
    assert service.get(peer.name)["dropped_frames"] == 4


@pytest.mark.parametrize("order", ["stop", "pause"])
def test_a_halt_reaches_the_wheels_without_waiting_for_a_frame(peer, service, order):
    driving(peer, service)
    assert service.post(f"{peer.name}/{order}")["connected"]
    assert peer.expect(Plan).knots == ()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"camera": None}, "camera"),
        (
            {
                "body": STANDARD_BODY.model_copy(
                    update={"drive": "bicycle", "wheelbase_m": 0.3, "max_steer_rad": 0.5}
                )
            },
            "bicycle",
        ),
    ],
)
def test_a_robot_that_cannot_be_driven_is_told_why(service, name, fields, cause):
    with Peer(service, name) as peer:
        refusal = peer.hello(**fields)
    assert refusal.code == "unsupported"
    assert cause in refusal.reason
    assert service.http.get(f"/v1/robots/{name}").status_code == 404


def test_a_live_robot_keeps_its_name(peer, service):
    map_id = service.get(peer.name)["map_id"]
    with Peer(service, peer.name, run_id="second") as other:
        peer.beat()
        assert other.hello().code == "name_in_use"
    answered(peer)
    assert service.get(peer.name)["map_id"] == map_id


def test_a_reconnection_keeps_the_map_and_ignores_the_start(peer, service):
    answered(peer)
    before = service.get(peer.name)
    with Peer(service, peer.name) as again:
        assert again.hello(start=(5.0, 5.0, 0.0)).type == "welcome"
        answered(again, sequence=1)
        after = service.get(peer.name)
        assert peer.beat().code == "unknown_robot"
    assert after["map_id"] == before["map_id"]
    assert after["pose"] == pytest.approx(before["pose"], abs=0.02)


def test_silence_fails_the_goal_and_a_return_does_not_revive_it(peer, service):
    goal = driving(peer, service)
    service.wait_for_status(peer.name, connected=False, state="disconnected")
    assert service.wait_for_end(peer.name, goal)["reason"] == "disconnected"
    assert peer.beat().code == "unknown_robot"
    peer.hello()
    assert answered(peer).knots == ()
    assert service.get(peer.name)["goal"] is None


def test_an_outage_that_only_the_robots_clock_shows_fails_the_goal(peer, service):
    """As when the service's machine has slept."""
    goal = driving(peer, service)
    with Peer(service, peer.name) as again:
        again.hello()
        assert answered(again, sequence=peer.sequence + 600).knots == ()
    assert service.wait_for_end(peer.name, goal)["reason"] == "disconnected"


def test_one_wild_stamp_or_a_count_from_zero_blocks_no_frame(peer):
    for fields in {"sequence": 100}, {"stamp_ns": 2**63 - 1}, {}, {"sequence": 0}, {}:
        answered(peer, **fields)


def test_an_external_pose_is_refused(peer):
    peer.frame(pose=(1.0, 2.0, 0.0))
    assert "pose is not supported" in peer.expect(Refusal).reason


def test_a_restart_starts_a_new_map_and_keeps_the_goals_and_the_stop(peer, service):
    request = {"x": 2, "y": 0, "id": "errand"}
    answered(peer, sequence=100)
    service.post(f"{peer.name}/goals", **request)
    map_id = service.post(f"{peer.name}/stop")["map_id"]
    peer.send(Goodbye())
    service.wait_for_status(peer.name, connected=False)

    with Peer(service, peer.name, run_id="second") as restarted:
        restarted.hello(start=(3.0, 4.0, 0.0))
        answered(restarted)
        status = service.get(peer.name)
        assert (status["state"], round(status["pose"]["x"])) == ("stopped", 3)
        assert status["map_id"] != map_id
        service.post(f"{peer.name}/resume")
        repeated = service.post(f"{peer.name}/goals", **request)
        assert (repeated["state"], repeated["reason"]) == ("cancelled", "stopped")
        assert service.get(f"{peer.name}/goals") == [repeated]
        assert service.http.delete(f"/v1/robots/{peer.name}/goals/errand").json() == repeated


def test_a_program_that_died_is_replaced_and_its_goal_fails(service, name):
    with Peer(service, name) as first:
        first.hello()
        goal = driving(first, service)
    with Peer(service, name, run_id="second") as second:
        wait_for(lambda: second.hello().type == "welcome")
        assert answered(second).knots == ()
    ended = service.get(f"{name}/goals/{goal['id']}")
    assert (ended["state"], ended["reason"]) == ("failed", "disconnected")


def test_another_camera_is_a_restart_even_with_the_same_run_id(peer, service):
    map_id = service.get(peer.name)["map_id"]
    peer.hello(camera=STANDARD_CAMERA.model_copy(update={"height_m": 0.3}))
    assert service.get(peer.name)["map_id"] != map_id


def test_a_robots_own_stop_latches_once_and_is_released_until_it_hears(peer, service, caplog):
    caplog.set_level(logging.INFO, "pilotage")
    bumper = RobotStop(number=1, reason="bumper\nhit")
    peer.beat(bumper)
    status = service.get(peer.name)
    assert (status["state"], status["reason"], status["detail"]) == (
        "stopped",
        "stopped_on_robot",
        "bumper\nhit",
    )
    assert f"{peer.name}: stopped: stopped_on_robot: bumper hit" in caplog.messages

    service.post(f"{peer.name}/resume")
    assert peer.expect(Release).stop_number == 1
    peer.send(Heartbeat(stop=bumper))
    assert peer.expect(Release).stop_number == 1
    assert service.get(peer.name)["state"] == "idle"

    peer.send(Heartbeat(stop=RobotStop(number=2, reason="button")))
    service.wait_for_status(peer.name, state="stopped", detail="button")


def test_a_full_service_forgets_an_absent_robot_but_never_a_stopped_one():
    with ServiceThread(max_robots=1) as small, Peer(small, "old") as old, Peer(small, "new") as new:
        old.hello(stop=RobotStop(number=1, reason="button"))
        old.send(Goodbye())
        small.wait_for_status("old", connected=False)
        assert "max_robots" in new.hello().reason
        small.post("old/resume")
        assert new.hello().type == "welcome"
        assert [status["name"] for status in small.http.get("/v1/robots").json()] == ["new"]


def test_a_restart_frees_the_old_map_without_waiting_for_the_collector(peer, service):
    driving(peer, service)
    old = weakref.ref(service.fleet.robot(peer.name).driver.navigator)
    gc.disable()
    try:
        peer.hello(run_id="second")
        wait_for(lambda: old() is None, timeout_s=20)
    finally:
        gc.enable()
