"""Runs one navigator in real time: a loop for each stage, whose slow part is on a thread of its own."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pilotage.core.board import Decision
from pilotage.core.journal import STAGES, Stage
from pilotage.core.navigator import Navigator
from pilotage.core.orders import Order, Stop, Submit
from pilotage.core.status import status_of
from pilotage.runtime.chronicle import Chronicle
from pilotage.runtime.clock import now_s
from pilotage.runtime.events import EventLog
from pilotage.runtime.inbox import EncodedFrame, Inbox
from pilotage.runtime.logs import Throttle
from pilotage.runtime.meters import LatencyMeter, RateMeter
from pilotage_protocol.messages import MAX_TEXT, FromService
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import RobotStatus
from pilotage_protocol.wire import ProtocolError


class Driver:
    """Everything here but `Navigator.run` and decoding happens on the event loop, so nothing needs a lock."""

    def __init__(
        self, name: str, navigator: Navigator, send: Callable[[FromService], object], events: EventLog
    ) -> None:
        self.navigator = navigator
        self._name = name
        self._send = send
        self._sent: Decision | None = None
        self._inbox = Inbox()
        self._chronicle = Chronicle(name, navigator, events)
        self._rates = {part: RateMeter() for part in ("frames", *STAGES)}
        self._latency = LatencyMeter()
        self._bad_frames = Throttle()
        self._failures = Throttle(logging.ERROR)
        self._running: set[Stage] = set()
        self._wakes = {stage: asyncio.Event() for stage in STAGES}
        self._loops = [asyncio.create_task(self._loop(stage)) for stage in STAGES]

    def offer(self, frame: EncodedFrame) -> None:
        self._rates["frames"].count(frame.received_s)
        try:
            self._inbox.offer(frame)
        except ProtocolError as error:
            self._refuse(error)
        self._wakes["filter"].set()

    def order(self, order: Order) -> None:
        """Raises `RefusedError`."""
        try:
            self.navigator.order(now_s(), order)
            if isinstance(order, Submit):
                self._chronicle.note_goal(order.goal_id)
        finally:
            self._follow()

    def fail(self, part: str, error: Exception) -> None:
        detail = f"the {part} failed: {error!r}"[:MAX_TEXT]
        self._failures.log(f"{self._name}: {detail}", error)
        self.order(Stop(Reason.INTERNAL_ERROR, detail))

    def status(self) -> RobotStatus:
        now = now_s()
        return status_of(
            self.navigator,
            now,
            name=self._name,
            rates_hz={part: meter.hz(now) for part, meter in self._rates.items()},
            latency_ms=self._latency.milliseconds(),
            dropped_frames=self._inbox.dropped,
        )

    def close(self) -> None:
        # A cancelled task refers back to this driver; letting go of it frees the map at once.
        while self._loops:
            self._loops.pop().cancel()

    async def _loop(self, stage: Stage) -> None:
        worker = ThreadPoolExecutor(1, f"{self._name}-{stage}")
        try:
            while await self._wakes[stage].wait():
                self._wakes[stage].clear()
                try:
                    if stage == "filter":
                        await self._admit_frame(worker)
                    if self.navigator.due(stage, now_s()):
                        await self._step(stage, worker)
                except Exception as error:
                    self.fail(f"{stage} stage", error)
        finally:
            worker.shutdown(wait=False)

    async def _admit_frame(self, worker: ThreadPoolExecutor) -> None:
        encoded, previous = self._inbox.take(), self.navigator.board.frame
        if encoded is None:
            return
        try:
            if previous and encoded.header.stamp_ns <= previous.header.stamp_ns:
                raise ProtocolError("stamp_ns must rise from frame to frame")
            frame = await asyncio.wrap_future(worker.submit(encoded.decode, self.navigator.setup.camera))
        except ProtocolError as error:
            self._inbox.dropped += 1
            self._refuse(error)
        else:
            self.navigator.receive(frame)

    async def _step(self, stage: Stage, worker: ThreadPoolExecutor) -> None:
        step = self.navigator.begin(stage, now_s())
        self._running.add(stage)
        try:
            snapshot = await asyncio.wrap_future(worker.submit(self.navigator.run, step))
        finally:
            self._running.remove(stage)
        self.navigator.finish(step, snapshot, now_s())
        # The wheels are waiting for control, so the map does not compete with it, unless control is behind.
        self._follow(("control",) if stage == "filter" and "control" not in self._running else STAGES)
        self._rates[stage].count(now_s())
        if stage == "control" and step.board.belief:
            self._latency.add(now_s() - step.board.belief.frame.received_s)

    def _follow(self, stages: tuple[Stage, ...] = STAGES) -> None:
        """After any change to the board: sends a new plan, and wakes those of the stages that are due."""
        navigator, now = self.navigator, now_s()
        if (decision := navigator.board.decision) and decision is not self._sent:
            self._sent = decision
            self._send(decision.plan)
        for stage in stages:
            if navigator.due(stage, now):
                self._wakes[stage].set()
        self._chronicle.note_changes(now)

    def _refuse(self, error: ProtocolError) -> None:
        self._send(error.refusal())
        self._bad_frames.log(f"{self._name}: dropped a frame: {error}")
