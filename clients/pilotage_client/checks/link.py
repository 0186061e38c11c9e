"""The link's delay and capacity, from real frames to the real service. Its plans are thrown away."""

import itertools
import secrets
import statistics
import time
from collections.abc import Iterator
from typing import NamedTuple

from pilotage_client.cameras.shot import Shot
from pilotage_client.channel import Channel
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera
from pilotage_protocol.images import encode_colour, encode_depth
from pilotage_protocol.messages import (
    FRAMES_IN_FLIGHT,
    HEARTBEAT_S,
    Ack,
    FrameHeader,
    FromService,
    Goodbye,
    Heartbeat,
    Hello,
    Refusal,
    Welcome,
)
from pilotage_protocol.wire import decode_from_service, encode

_PATIENCE_S = 5.0
_PINGS = 9
_BURST_FRAMES = 40
_BURST_S = 2.0


class LinkFigures(NamedTuple):
    round_trip_s: float
    frames_per_s: float
    bits_per_s: float


def measure_link(channel: Channel, name: str, body: Body, camera: Camera, shot: Shot) -> LinkFigures:
    probe = _Probe(channel)
    probe.greet(Hello(name=name, run_id=secrets.token_hex(8), body=body, camera=camera))
    try:
        round_trip_s = statistics.median(probe.ping() for _ in range(_PINGS))
        images = [encode_depth(shot.depth), b"" if shot.colour is None else encode_colour(shot.colour)]
        frames_per_s = probe.burst(images)
    finally:
        channel.send([encode(Goodbye())])
    return LinkFigures(round_trip_s, frames_per_s, 8 * sum(map(len, images)) * frames_per_s)


class _Probe:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def greet(self, hello: Hello) -> None:
        deadline_s = time.monotonic() + _PATIENCE_S
        while not self._channel.send([encode(hello)]):
            if time.monotonic() > deadline_s:
                raise self._silence()
            time.sleep(HEARTBEAT_S / 10)
        self._wait_for_welcome()

    def ping(self) -> float:
        sent_s = time.perf_counter()
        self._channel.send([encode(Heartbeat())])
        self._wait_for_welcome()
        return time.perf_counter() - sent_s

    def burst(self, images: list[bytes]) -> float:
        """Frames a second, with as many in flight as a robot may have."""
        began_s, sequences = time.perf_counter(), itertools.count()
        for _ in range(FRAMES_IN_FLIGHT):
            self._send_frame(next(sequences), images)
        acks = (answer for answer in self._answers() if isinstance(answer, Ack))
        while True:
            delivered = next(acks).sequence + 1
            elapsed_s = time.perf_counter() - began_s
            if delivered >= _BURST_FRAMES or elapsed_s > _BURST_S:
                return delivered / elapsed_s
            self._send_frame(next(sequences), images)

    def _send_frame(self, sequence: int, images: list[bytes]) -> None:
        self._channel.send([encode(FrameHeader(sequence=sequence, stamp_ns=time.monotonic_ns())), *images])

    def _wait_for_welcome(self) -> None:
        next(answer for answer in self._answers() if isinstance(answer, Welcome))

    def _answers(self) -> Iterator[FromService]:
        deadline_s = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline_s:
            for answer in map(decode_from_service, self._channel.receive(HEARTBEAT_S)):
                if isinstance(answer, Refusal):
                    raise PilotageError(f"the service refuses this robot: {answer.reason}")
                yield answer
        raise self._silence()

    def _silence(self) -> PilotageError:
        cause = self._channel.explain_silence()
        hint = "; is `pilotage serve` running, and ready?" if cause == "no answer" else ""
        return PilotageError(f"{self._channel.address}: {cause}{hint}")
