import threading
import time

import pytest

from pilotage_client import Command, RobotError, watchdog
from pilotage_client.latch import Latch
from pilotage_protocol.messages import FrameHeader, Heartbeat, Release
from pilotage_protocol.plan import Plan
from tests.client.bench import BODY, DEPTH, FORWARD, ZERO
from tests.support.waiting import wait_for

BACKWARD = Command(forward_mps=-0.1)


def test_zeros_come_first_and_last_even_on_an_exception(make_robot, router, wheels):
    with pytest.raises(KeyError), make_robot() as robot:
        assert wheels.log[0][1] == ZERO
        router.expect(Heartbeat)
        router.set_moving(robot, wheels)
        raise KeyError
    calls = len(wheels.log)
    time.sleep(0.1)
    assert (wheels.now, len(wheels.log)) == (ZERO, calls)
    assert not [thread for thread in threading.enumerate() if thread.name.endswith(("-watchdog", "-link"))]


def test_a_plan_is_clamped_to_the_body_and_expires(robot, router, wheels):
    frame = router.frame(robot)
    router.answer(frame, Command(9, 9, -9, 9, 9))
    wait_for(lambda: wheels.now == Command(forward_mps=0.6, turn_radps=-1.5))
    wait_for(lambda: wheels.now == ZERO)
    assert max(ns for ns, command in wheels.log if command != ZERO) - frame.stamp_ns < 0.5e9


@pytest.mark.parametrize("call_s", [0.0, 0.03, 0.12])
def test_zeros_are_due_within_half_a_second_however_slow_drive_is(monkeypatch, call_s):
    """On a simulated clock, at every phase between the watchdog's period and the frame."""
    for phase_ms in range(0, 150, 7):
        clock, log = [0], []

        def drive(command, clock=clock, log=log):
            log.append((clock[0], command))
            clock[0] += round(call_s * 1e9)

        monkeypatch.setattr(watchdog.time, "monotonic_ns", lambda clock=clock: clock[0])
        dog = watchdog.Watchdog(drive, BODY, Latch())
        dog._apply(ZERO)
        stamp_ns = clock[0] - phase_ms * 10**6
        dog.play(Plan(frame_stamp_ns=stamp_ns, knots=[FORWARD]))
        while log[-1][1] != ZERO or len(log) == 1:
            dog._apply(dog._command_now())
            clock[0] += round(max(watchdog.PERIOD_S - call_s, 0.001) * 1e9)
        assert 0.3e9 < log[-1][0] - stamp_ns < 0.48e9


def test_the_later_plan_for_a_frame_wins_and_no_knots_stop(robot, router, wheels):
    frame = router.set_moving(robot, wheels)
    router.answer(frame, BACKWARD)
    wait_for(lambda: wheels.now == BACKWARD)
    router.answer(frame)
    wait_for(lambda: wheels.now == ZERO)


def test_plans_for_older_or_unknown_frames_are_ignored(robot, router, wheels):
    older = router.frame(robot)
    newer = router.set_moving(robot, wheels)
    for stamp_ns in (older.stamp_ns, newer.stamp_ns + 1, time.monotonic_ns(), time.monotonic_ns() + 10**8):
        router.say(Plan(frame_stamp_ns=stamp_ns, knots=[BACKWARD]))
    wait_for(lambda: wheels.now == ZERO)
    assert BACKWARD not in {command for _, command in wheels.log}


def test_a_plan_for_a_stale_frame_moves_nothing_and_its_age_is_reported(robot, router, wheels):
    router.answer(router.frame(robot, stamp_ns=time.monotonic_ns() - 600_000_000), FORWARD)
    assert wheels.next_commands(10) == {ZERO}
    assert 0.6 < router.frame(robot).latency_s < 10


@pytest.mark.parametrize("stuck", ["frame_number", "stamp_ns"])
def test_a_stuck_camera_does_not_keep_the_wheels_alive(robot, router, wheels, stuck, caplog):
    fields = {stuck: time.monotonic_ns()}
    router.answer(router.frame(robot, **fields), FORWARD)
    for _ in range(30):
        robot.send(DEPTH, **fields)
        assert router.frames_within(0.02) == []
    assert wheels.next_commands() == {ZERO}
    assert sum(stuck in record.message for record in caplog.records) == 1
    assert router.frame(robot).sequence == 31


def test_frames_report_the_changes_of_command(robot, router, wheels):
    router.set_moving(robot, wheels)
    wait_for(lambda: wheels.now == ZERO)
    stamps_ns, commands = zip(*router.frame(robot).applied, strict=True)
    assert commands == (ZERO, FORWARD, ZERO)
    assert stamps_ns[0] <= wheels.log[0][0] < stamps_ns[1] < stamps_ns[2] <= wheels.log[-1][0]


def test_a_stop_holds_until_its_own_release_which_restarts_nothing(robot, router, wheels):
    router.set_moving(robot, wheels)
    robot.stop("button")
    robot.stop("bumper")
    assert wheels.next_commands() == {ZERO}
    stop = router.expect(Heartbeat, lambda beat: beat.stop and beat.stop.reason == "bumper").stop
    for number in (stop.number - 1, stop.number + 1):
        router.say(Release(stop_number=number))
    router.answer(router.frame(robot), FORWARD)
    assert wheels.next_commands() == {ZERO}
    assert robot.stopped
    router.say(Release(stop_number=stop.number))
    router.expect(Heartbeat, lambda beat: beat.stop is None)
    assert wheels.next_commands() == {ZERO}
    router.set_moving(robot, wheels)


@pytest.mark.parametrize("reason", ["x" * 10_000, "\udcff", OSError("bumper"), None])
def test_any_reason_stops_the_robot_even_from_inside_drive(robot, router, wheels, reason):
    wheels.on_command = lambda command: robot.stopped or robot.stop(reason)
    router.expect(Heartbeat, lambda beat: beat.stop)
    assert isinstance(router.frame(robot), FrameHeader)


@pytest.mark.parametrize("error", [OSError("serial port gone"), SystemExit("serial port gone")])
def test_drive_raising_latches_a_fault_that_nothing_releases(robot, router, wheels, error):
    def fail_if_moving(command):
        if command != ZERO:
            raise error

    wheels.on_command = fail_if_moving
    router.set_moving(robot, wheels)
    stop = router.expect(Heartbeat, lambda beat: beat.stop).stop
    router.say(Release(stop_number=stop.number))
    assert wheels.next_commands() == {ZERO}
    assert robot.stopped
    with pytest.raises(RobotError, match="serial port gone") as raised:
        robot.send(DEPTH)
    assert raised.value.__cause__ is error


def test_drive_hanging_latches_a_fault_and_is_still_offered_zeros(make_robot, router, wheels):
    unstuck = threading.Event()
    wheels.on_command = lambda command: command == ZERO or unstuck.wait(60)
    try:
        with make_robot() as robot:
            router.expect(Heartbeat)
            router.answer(router.frame(robot), FORWARD)
            assert "hung" in router.expect(Heartbeat, lambda beat: beat.stop).stop.reason
            with pytest.raises(RobotError, match="hung"):
                robot.send(DEPTH)
        assert [command for _, command in wheels.log[-2:]] == [FORWARD, ZERO]
    finally:
        unstuck.set()
    wait_for(lambda: not robot._watchdog._thread.is_alive())
    assert wheels.now == ZERO
