"""The thread that talks to the service."""

import logging
import threading
import time
from collections import deque

from pilotage_client.capture import Capture
from pilotage_client.channel import Channel
from pilotage_client.flow import Flow
from pilotage_client.latch import Latch
from pilotage_client.pace import Pace
from pilotage_client.watchdog import Watchdog
from pilotage_protocol.hardware import Camera
from pilotage_protocol.messages import (
    HEARTBEAT_S,
    SILENCE_S,
    Ack,
    FromService,
    Goodbye,
    Heartbeat,
    Held,
    Hello,
    Refusal,
    Release,
    RobotStop,
    Welcome,
)
from pilotage_protocol.plan import PLAN_LIFETIME_S, Plan
from pilotage_protocol.wire import ProtocolError, decode_from_service, encode

TICK_S = 0.025
CLOSE_S = 2.0

logger = logging.getLogger(__name__)


class Link:
    def __init__(
        self, channel: Channel, hello: Hello, camera: Camera, watchdog: Watchdog, latch: Latch
    ) -> None:
        self.connected = False
        self._channel = channel
        self._hello, self._camera = hello, camera
        self._pace = Pace(camera)
        self._watchdog = watchdog
        self._latch = latch
        self._flow = Flow()
        self._waiting: deque[Capture] = deque(maxlen=1)
        self._heard_s = time.monotonic()
        self._beat_due_s = 0.0
        self._reported_stop: RobotStop | None = None
        self._last_warning = ""
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="pilotage-link", daemon=True)
        self._thread.start()

    def offer(self, capture: Capture) -> None:
        """Replaces the frame that is waiting, if there is one."""
        self._waiting.append(capture)
        self.wake()

    def wake(self) -> None:
        self._channel.interrupt()

    def close(self) -> None:
        self._closing = True
        self.wake()
        self._thread.join(CLOSE_S)

    def _run(self) -> None:
        try:
            while not self._closing:
                self._watchdog.check()
                self._check_liveness()
                self._send_beat()
                self._send_frame()
                for data in self._channel.receive(TICK_S):
                    self._receive(data)
            self._send_beat()  # a stop from the last moment still counts
            self._channel.send([encode(Goodbye())])
        except Exception as error:
            self._latch.fail(f"the link failed with {error!r}", error)
        finally:
            self._part()
            self._channel.close()

    def _check_liveness(self) -> None:
        silent = time.monotonic() - self._heard_s > SILENCE_S
        if silent or self._flow.is_stalled(time.monotonic_ns()):
            if self._flow.in_flight_ns:
                self._pace.note_frame(self._flow.in_flight_ns[0], time.monotonic_ns())  # at least so long
            cause = self._channel.explain_silence() if silent else "frames unacknowledged"
            self._part()
            self._channel.reconnect()
            self._heard_s = time.monotonic()
            self._warn(f"{cause}; trying again")

    def _send_beat(self) -> None:
        stop, now_s = self._latch.stop, time.monotonic()
        if now_s < self._beat_due_s and stop == self._reported_stop:
            return
        beat = Heartbeat(sent_ns=time.monotonic_ns()) if self.connected else self._hello
        if self._channel.send([encode(beat.model_copy(update={"stop": stop}))]):
            self._beat_due_s, self._reported_stop = now_s + HEARTBEAT_S, stop

    def _send_frame(self) -> None:
        if not (
            self.connected
            and self._waiting
            and self._pace.has_room(self._flow.in_flight_ns, time.monotonic_ns())
        ):
            return
        capture = self._waiting.pop()
        if (time.monotonic_ns() - capture.given_ns) * 1e-9 > PLAN_LIFETIME_S:
            return
        images = capture.encode_images(self._camera, self._pace.shrink)
        report = {"applied": tuple(self._watchdog.applied), "latency_s": self._flow.latency_s}
        if self._channel.send([encode(capture.header.model_copy(update=report)), *images]):
            self._flow.sent(capture.header, time.monotonic_ns())

    def _receive(self, data: bytes) -> None:
        message: FromService
        try:
            message = decode_from_service(data)
            self._heard_s = time.monotonic()
        except ProtocolError as error:
            self._watchdog.play(None)  # it may have been a stop
            message = error.refusal()
        match message:
            case Plan() if self._flow.admit(message, time.monotonic_ns()):
                self._watchdog.play(message)
            case Ack():
                if (sent_ns := self._flow.acknowledge(message.sequence)) is not None:
                    self._pace.note_frame(sent_ns, time.monotonic_ns())
            case Welcome(sent_ns=int(sent_ns)):
                self._pace.note_heartbeat(sent_ns, time.monotonic_ns())
            case Welcome() if not self.connected:
                self._hello = self._hello.model_copy(update={"start": None})
                self._last_warning, self._beat_due_s = "", 0.0  # the first beat times the empty link
                self.connected = True
                logger.info("%s: connected", self._channel.address)
            case Held():
                self._hello = self._hello.model_copy(update={"holds": message.holds})
            case Release() if self._latch.stop is not None:
                self._watchdog.play(None)  # releasing a stop never restarts motion
                self._latch.release(message.stop_number)
            case Goodbye() | Refusal(code="unknown_robot"):
                if self.connected:
                    self._beat_due_s = 0.0
                self._part()
            case Refusal(code="unsupported"):
                self._latch.fail(f"the service refused this robot: {message.reason}")
                self._closing = True
            case Refusal():
                self._warn(message.reason)

    def _part(self) -> None:
        self._watchdog.play(None)
        self._flow = Flow()
        self.connected = False

    def _warn(self, text: str) -> None:
        if text != self._last_warning:
            self._last_warning = text
            logger.warning("%s: %s", self._channel.address, text)
