"""`pilotage-robot realsense` as a process, under a service that always says forward."""

import signal
import time
from contextlib import closing

import numpy as np
import pytest

from pilotage_protocol.messages import FrameHeader, Hello
from tests.client.bench import FORWARD, ScriptedService
from tests.support.waiting import wait_for

LATE_S = 1.5
"""The wheels get zeros 0.5 s after the last frame. The rest is for a loaded machine."""


class Drive:
    def __init__(self, rig, router, process):
        self.rig, self.router, self.process = rig, router, process
        self.hellos, self.frame = {}, None

    def until(self, condition):
        def serve():
            assert self.process.process.poll() is None
            for message in self.router.listen(0.02):
                if isinstance(message, FrameHeader):
                    self.frame = message
                    self.router.answer(message, FORWARD)
                elif isinstance(message, Hello):
                    self.hellos[message.run_id] = message
            return condition()

        wait_for(serve)

    def until_moving(self):
        since_s = time.monotonic()
        self.until(lambda: self.rig.is_moving and self.frame.stamp_ns * 1e-9 > since_s)


@pytest.fixture
def drive(rig):
    rig.wiring = np.zeros((2, 2))  # on a stand
    with closing(ScriptedService()) as router:
        rig.configure(router.address)
        with rig.run("realsense") as process:
            drive = Drive(rig, router, process)
            drive.until_moving()
            yield drive
            print(process.log)


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


@pytest.mark.parametrize("fault", ["blocks", "raises", "repeats", *slow("crashes", "unplugged")])
def test_a_camera_fault_stops_the_base_and_the_camera_is_reopened(drive, rig, fault):
    openings = len(rig.camera_processes)
    rig.fault, began_s = fault, time.monotonic()
    drive.until(lambda: len(rig.camera_processes) > openings)
    orders = [order for order in rig.firmware.orders if order[0] > began_s - 1]
    moved_until_s = max(at_s for at_s, *wheels in orders if any(wheels))
    if fault in ("blocks", "repeats", "unplugged"):  # these last long enough to see the watchdog at work
        assert moved_until_s < began_s + LATE_S
        assert sum(at_s > moved_until_s for at_s, *_ in orders) > 5
    drive.until(lambda: not rig.is_moving)
    rig.fault = None
    drive.until_moving()
    assert len(drive.hellos) == 1, "the map is kept"
    assert "the camera will be reopened" in drive.process.log


@pytest.mark.slow
def test_a_camera_that_keeps_failing_is_reset(drive, rig):
    rig.fault = "crashes"
    drive.until(lambda: rig.was_reset)
    rig.fault = None
    drive.until_moving()


@pytest.mark.slow
def test_only_the_same_camera_is_taken_back_and_a_new_mode_is_announced(drive, rig):
    rig.fault, rig.device = "unplugged", {"serial_number": "9"}
    openings = len(rig.camera_processes)
    drive.until(lambda: len(rig.camera_processes) > openings)
    rig.fault = None
    drive.until(lambda: "there is no camera 0123" in drive.process.log)
    assert not rig.is_moving
    rig.device = {"usb": "2.1", "colour_modes": []}
    drive.until_moving()
    assert [hello.camera.colour is None for hello in drive.hellos.values()] == [False, True]


@pytest.mark.parametrize("number", [signal.SIGTERM, *slow(signal.SIGINT)])
def test_ending_it_stops_the_wheels(drive, rig, number):
    drive.process.process.send_signal(number)
    assert drive.process.finish() == (0, "")
    wait_for(lambda: not rig.is_moving)
    assert "Traceback" not in drive.process.log


@pytest.mark.slow
def test_killing_it_frees_the_camera(drive, rig):
    rig.fault = "repeats"
    drive.until(lambda: not rig.is_moving)
    drive.process.process.kill()
    drive.process.finish()  # returns once the camera's process too has let go of the output
