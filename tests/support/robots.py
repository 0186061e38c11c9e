"""Robots for a real service: a simulated one on the SDK, and a bare socket that says just what it is told."""

import functools

import zmq

from pilotage.formats.scene import Floor, Scene, Shape, Task
from pilotage.sim.live import LiveRobot
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.images import encode_colour, encode_depth
from pilotage_protocol.messages import FrameHeader, Heartbeat, Hello, Refusal, Welcome
from pilotage_protocol.plan import Plan
from pilotage_protocol.wire import decode_from_service, encode
from tests.support.waiting import wait_for

ROOM = Scene(
    name="room",
    floor=Floor(bounds=(-3, -2, 4, 2)),
    shapes=(
        Shape(label="far wall", centre=(4.05, 0, 1), size=(0.1, 4, 2)),
        Shape(label="near wall", centre=(-3.05, 0, 1), size=(0.1, 4, 2)),
        Shape(label="left wall", centre=(0.5, 2.05, 1), size=(7, 0.1, 2)),
        Shape(label="right wall", centre=(0.5, -2.05, 1), size=(7, 0.1, 2)),
        Shape(label="post", centre=(1.2, 0.7, 0.5), size=(0.1, 0.1, 1), colour=(0.8, 0.3, 0.2)),
    ),
    tasks=(Task(start=(0, 0, 0), goal=(1, 0), shortest_m=1),),
)


def live_robot(service, name, start=(0.0, 0.0, 0.0), **options):
    """A context manager. The truth is in its `robot`."""
    return LiveRobot(SimulatedRobot(ROOM, start), service.stream, name, **options)


@functools.cache
def images():
    """Encoded depth and colour, from the room's origin."""
    depth, colour = SimulatedRobot(ROOM, (0, 0, 0)).observe()
    return encode_depth(depth), encode_colour(colour)


class Peer:
    """A parked robot, without the SDK."""

    def __init__(self, service, name, run_id="first"):
        self.name, self.run_id = name, run_id
        self.sequence = -1
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.DEALER)
        self._socket.linger = 0
        self._socket.connect(service.stream)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._context.destroy()

    def send(self, *parts):
        self._socket.send_multipart([part if isinstance(part, bytes) else encode(part) for part in parts])

    def expect(self, *kinds, where=lambda message: True):
        """The next such message, passing over others."""
        while True:
            assert self._socket.poll(30_000), f"no {kinds} came"
            message = decode_from_service(self._socket.recv())
            if isinstance(message, kinds) and where(message):
                return message

    def hello(self, **fields):
        robot = {"name": self.name, "run_id": self.run_id, "body": STANDARD_BODY, "camera": STANDARD_CAMERA}
        self.send(Hello(**robot | fields))
        return self.expect(Welcome, Refusal)

    def beat(self, stop=None):
        """Returns once the service has handled everything sent so far."""
        self.send(Heartbeat(stop=stop))
        return self.expect(Welcome, Refusal)

    def header(self, **fields):
        self.sequence = fields.pop("sequence", self.sequence + 1)
        return FrameHeader(**{"sequence": self.sequence, "stamp_ns": (self.sequence + 1) * 10**8} | fields)

    def frame(self, **fields):
        header = self.header(**fields)
        self.send(header, *images())
        return header


def answered(peer, **fields):
    header = peer.frame(**fields)
    return peer.expect(Plan, where=lambda plan: plan.frame_stamp_ns == header.stamp_ns)


def driving(peer, service):
    goal = service.post(f"{peer.name}/goals", x=2, y=0)
    wait_for(lambda: any(map(any, answered(peer).knots)))
    return goal
