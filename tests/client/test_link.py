import time
from contextlib import closing

import msgpack
import pytest

from pilotage_client import RobotError
from pilotage_client.flow import Flow
from pilotage_protocol.messages import Ack, FrameHeader, Goodbye, Heartbeat, Hello, Refusal
from pilotage_protocol.plan import Plan
from tests.client.bench import BODY, CAMERA, DEPTH, FORWARD, ZERO, ScriptedService
from tests.support.waiting import wait_for


def test_hello_repeats_until_welcomed_and_goodbye_ends_the_run(make_robot, router):
    router.welcomes = False
    with make_robot(start=(1, 2, 3)) as robot:
        robot.send(DEPTH)
        hello = router.expect(Hello)
        assert (hello.name, hello.body, hello.camera, hello.start) == ("rover", BODY, CAMERA, (1, 2, 3))
        assert set(router.listen(0.6)) == {hello}
        assert not robot.connected
        router.welcomes = True
        router.expect(Heartbeat)
        assert robot.connected
    router.expect(Goodbye)
    assert not robot.connected


def test_frames_never_queue_and_the_newest_wins(robot, router):
    router.acknowledges = False
    assert [router.frame(robot).sequence for _ in range(2)] == [0, 1]
    for _ in range(100):
        robot.send(DEPTH)
    assert router.frames_within(0.1) == []
    router.say(Ack(sequence=1))
    assert [frame.sequence for frame in router.frames_within(0.3)] == [101]


def test_lost_acknowledgements_do_not_wedge_the_link(robot, router):
    router.acknowledges = False
    router.frame(robot)
    router.frame(robot)
    router.expect(Hello)
    assert router.frame(robot).sequence == 2


@pytest.mark.parametrize("parting", [Goodbye(), Refusal(code="unknown_robot", reason="who?"), None])
def test_after_a_parting_the_robot_says_hello_again_without_its_start(make_robot, router, wheels, parting):
    with make_robot(start=(1, 2, 3)) as robot:
        first = router.expect(Hello)
        router.expect(Heartbeat)
        frame = router.set_moving(robot, wheels)
        router.welcomes = False
        if parting:
            router.say(parting)
        assert router.expect(Hello) == first.model_copy(update={"start": None})
        router.answer(frame, FORWARD)
        assert wheels.next_commands() == {ZERO}
        assert not robot.connected
        router.welcomes = True
        router.expect(Heartbeat)
        router.set_moving(robot, wheels)


def test_a_restarted_service_hears_of_a_stop_made_meanwhile_and_gets_no_old_frame(robot, router):
    router.close()
    wait_for(lambda: not robot.connected)
    for _ in range(50):
        robot.send(DEPTH)
    robot.stop("bumper")
    time.sleep(0.6)
    with closing(ScriptedService(router.address)) as restarted:
        assert restarted.expect(Hello).stop.reason == "bumper"
        assert restarted.frames_within(0.3) == []
        assert restarted.frame(robot).sequence == 50


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (Refusal(code="unsupported", reason="no tracks yet"), "no tracks yet"),
        (msgpack.packb({"version": 2, "type": "anything"}), "version 2"),
    ],
)
def test_being_unsupported_makes_send_raise(robot, router, message, cause):
    router.say(message)
    wait_for(lambda: robot.stopped)
    with pytest.raises(RobotError, match=cause):
        robot.send(DEPTH)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (Refusal(code="bad_message", reason="odd frame"), "odd frame"),
        (b"\xc1", "not msgpack"),
        (
            msgpack.packb({"version": 1, "type": "plan", "frame_stamp_ns": 0, "knots": [[float("nan")] * 5]}),
            "knots",
        ),
    ],
)
def test_other_trouble_is_logged_and_the_robot_carries_on(robot, router, wheels, caplog, message, cause):
    router.say(message)
    wait_for(lambda: cause in caplog.text)
    router.set_moving(robot, wheels)


def test_a_stop_is_obeyed_whatever_frame_it_names():
    flow = Flow()
    flow.sent(FrameHeader(sequence=0, stamp_ns=5), 6)
    assert flow.admit(Plan(frame_stamp_ns=5, knots=[FORWARD]), 7)
    assert all(flow.admit(Plan(frame_stamp_ns=stamp_ns), 8) for stamp_ns in (0, 5, 99))
    assert flow.admit(Plan(frame_stamp_ns=5, knots=[FORWARD]), 9)


def test_a_bad_address_is_named_and_leaves_the_wheels_at_zero(make_robot, wheels):
    with pytest.raises(RobotError, match=r"cannot use '127\.0\.0\.1:1'"), make_robot("127.0.0.1:1"):
        pass
    assert wheels.now == ZERO


def test_misuse_is_named(make_robot):
    async def drive(command):
        pass

    with pytest.raises(RobotError, match="async"):
        make_robot(drive=drive)
    with pytest.raises(RobotError, match="name"):
        make_robot(name="my rover")
    robot = make_robot()
    with pytest.raises(RobotError, match="inside `with"):
        robot.send(DEPTH)
    with robot:
        pass
    with pytest.raises(RobotError, match="runs once"), robot:
        pass
