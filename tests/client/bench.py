"""A test bench for the SDK: a scripted service on a real socket, and wheels that keep a log."""

import time

import numpy as np
import zmq

from pilotage_client import Body, Camera, Command
from pilotage_protocol.messages import Ack, FrameHeader, Heartbeat, Hello, Welcome
from pilotage_protocol.plan import Plan
from pilotage_protocol.wire import decode_from_robot, encode
from tests.support.waiting import wait_for

BODY = Body(radius_m=0.2, height_m=0.45, max_speed_mps=0.6, max_turn_radps=1.5)
CAMERA = Camera(width=64, height=48, fx=40.0, fy=40.0, cx=31.5, cy=23.5, height_m=0.4)
DEPTH = np.arange(48 * 64, dtype=np.uint16).reshape(48, 64)
ZERO, FORWARD = Command(), Command(forward_mps=0.3)
PATIENCE_S = 20


class Wheels:
    def __init__(self):
        self.log = []
        self.on_command = lambda command: None

    def __call__(self, command):
        self.log.append((time.monotonic_ns(), command))
        self.on_command(command)

    @property
    def now(self):
        return self.log[-1][1]

    def next_commands(self, count=5):
        """Leaves out a call that may already have been under way."""
        first = len(self.log) + 1
        wait_for(lambda: len(self.log) >= first + count)
        return {command for _, command in self.log[first:]}


class ScriptedService:
    """Runs only while a test listens to it."""

    def __init__(self, address="tcp://127.0.0.1:*"):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.bind(address)
        self.address = self.socket.last_endpoint.decode()
        self.welcomes = self.acknowledges = True
        self.peer = self.images = None

    def close(self):
        self.context.destroy(linger=0)

    def say(self, message):
        self.socket.send_multipart([self.peer, message if isinstance(message, bytes) else encode(message)])

    def listen(self, duration_s):
        deadline = time.monotonic() + duration_s
        while self.socket.poll(max(deadline - time.monotonic(), 0) * 1000):
            self.peer, header, *self.images = self.socket.recv_multipart()
            message = decode_from_robot(header)
            if isinstance(message, Hello | Heartbeat) and self.welcomes:
                self.say(Welcome())
            if isinstance(message, FrameHeader) and self.acknowledges:
                self.say(Ack(sequence=message.sequence))
            yield message

    def expect(self, kind, where=lambda message: True):
        for message in self.listen(PATIENCE_S):
            if isinstance(message, kind) and where(message):
                return message
        raise AssertionError(f"no {kind} came")

    def frames_within(self, duration_s):
        return [message for message in self.listen(duration_s) if isinstance(message, FrameHeader)]

    def frame(self, robot, *images, **fields):
        robot.send(*(images or [DEPTH]), **fields)
        return self.expect(FrameHeader)

    def answer(self, frame, *knots):
        self.say(Plan(frame_stamp_ns=frame.stamp_ns, knots=knots))

    def set_moving(self, robot, wheels):
        """Tries again if a busy machine lets the plan expire on its way."""
        for _ in range(20):
            frame = self.frame(robot)
            first = len(wheels.log)
            self.answer(frame, FORWARD)
            wheels.next_commands(3)
            if FORWARD in {command for _, command in wheels.log[first:]}:
                return frame
        raise AssertionError("the wheels never moved")
