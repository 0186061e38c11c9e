"""A live simulated robot behind a relay, with a log of all that its wheels were told."""

import math
import signal
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

import msgpack

from pilotage.sim.live import LiveRobot
from pilotage.sim.robot import SimulatedRobot
from pilotage_client.channel import Channel
from pilotage_client.watchdog import Watchdog
from pilotage_protocol.plan import PLAN_LIFETIME_S, Command
from tests.support.relay import Relay
from tests.support.robots import ROOM
from tests.support.waiting import wait_for

START, FAR_END = (-2.5, -0.6, 0.0), (3.2, -0.6)


class Given(NamedTuple):
    at_s: float
    command: Command
    frame_s: float
    """When the frame was taken that the latest plan with motion answers."""


class Rig(LiveRobot):
    """One at a time. `clock_error_s` is added to every stamp on the wire, as by a wrong clock."""

    def __init__(self, service, name, truth=None, frame_rate_hz=15, **link):
        self.service, self.name, self.relay = service, name, Relay(service.stream, **link)
        super().__init__(truth or SimulatedRobot(ROOM, START), self.relay.stream, name, frame_rate_hz)
        self.log, self.clock_error_s = [], 0
        self._frame_s = -math.inf

    def __enter__(self):
        play, send, receive = Watchdog.play, Channel.send, Channel.receive

        def noted_play(watchdog, plan):
            if plan and plan.knots:
                self._frame_s = plan.frame_stamp_ns * 1e-9
            play(watchdog, plan)

        def skewed_send(channel, parts):
            return send(channel, [_skewed(parts[0], self.clock_error_s), *parts[1:]])

        def skewed_receive(channel, timeout_s):
            return [_skewed(header, -self.clock_error_s) for header in receive(channel, timeout_s)]

        with ExitStack() as stack:
            stack.enter_context(patch.object(Watchdog, "play", noted_play))
            stack.enter_context(patch.multiple(Channel, send=skewed_send, receive=skewed_receive))
            stack.enter_context(self.relay)
            super().__enter__()
            stack.push(super().__exit__)
            self.wait_until_seeing()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def status(self):
        return self.service.get(self.name)

    def wait_until_seeing(self):
        return self.service.wait_for_status(self.name, connected=True, reason="no_goal", tracking="good")

    def set_off(self, place=FAR_END, speed_mps=0.3):
        goal = self.service.post(f"{self.name}/goals", x=place[0], y=place[1])
        wait_for(lambda: self.log[-1].command.forward_mps >= speed_mps)
        return goal

    def end_of(self, goal):
        ended = self.service.wait_for_end(self.name, goal)
        return ended["state"], ended["reason"]

    def assert_arrives(self, goal):
        assert self.end_of(goal) == ("succeeded", "arrived")
        assert math.dist(self.robot.pose[:2], (goal["x"], goal["y"])) <= goal["tolerance_m"]
        assert self.robot.contacts == 0
        assert self.oldest_frame_obeyed_s() < PLAN_LIFETIME_S

    def moved_since(self, time_s):
        return any(any(given.command) for given in self.log if given.at_s >= time_s)

    def assert_still_since(self, time_s):
        """With frames flowing again, and for long enough that a goal would have set it off."""
        self.service.wait_for_status(self.name, connected=True, tracking="good")
        time.sleep(1)
        assert not self.moved_since(time_s)
        assert self.log[-1].command == Command()

    def oldest_frame_obeyed_s(self):
        return max((given.at_s - given.frame_s for given in self.log if any(given.command)), default=0.0)

    def _drive(self, command):
        self.log.append(Given(time.monotonic(), command, self._frame_s))
        super()._drive(command)


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def _skewed(header, by_s):
    if not by_s:
        return header
    fields, by_ns = msgpack.unpackb(header), round(by_s * 1e9)
    for name in fields.keys() & {"stamp_ns", "frame_stamp_ns"}:
        fields[name] += by_ns
    for change in fields.get("applied", ()):
        change[0] += by_ns
    return msgpack.packb(fields)
