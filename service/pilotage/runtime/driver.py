"""Runs one navigator in real time: a loop for each stage, whose slow part is on a thread of its own."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial

from pilotage.core.board import Decision
from pilotage.core.journal import STAGES, Stage
from pilotage.core.navigator import Navigator
from pilotage.core.orders import Order, Restart, Resume, Stop, Tick
from pilotage.core.status import status_of
from pilotage.runtime.chronicle import Chronicle
from pilotage.runtime.clock import now_s
from pilotage.runtime.inbox import EncodedFrame, Inbox
from pilotage.runtime.logs import Throttle
from pilotage.runtime.meters import LatencyMeter, RateMeter
from pilotage.runtime.timeline import Timeline
from pilotage.runtime.turns import Turns
from pilotage.runtime.worker import Worker
from pilotage_protocol.messages import MAX_TEXT, FromService
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import RobotStatus
from pilotage_protocol.wire import ProtocolError

TICK_S = 0.2
STALL_S = 3.0
"""The wheels have halted long before: plans expire, and a stale map allows no speed."""
_RESTART_S = 0.5


class Driver:
    """Everything here but `Navigator.run` and decoding happens on the event loop, so nothing needs a lock."""

    def __init__(
        self,
        name: str,
        navigator: Navigator,
        send: Callable[[FromService], object],
        chronicle: Chronicle,
        max_map_mb: int,
        turns: Turns,
    ) -> None:
        self.navigator = navigator
        self.latency = LatencyMeter()
        self.answered = asyncio.Event()
        """Flashes when a command has left: the best moment for other work."""
        self._name, self._send, self._chronicle, self._max_map_mb = name, send, chronicle, max_map_mb
        self._turns = turns
        self._sent: Decision | None = None
        self._inbox, self._timeline = Inbox(), Timeline()
        self._rates = {part: RateMeter() for part in ("frames", *STAGES)}
        self._bad_frames = Throttle()
        self._failures = Throttle(logging.ERROR)
        self._running_s: dict[Stage, float] = {}
        """Counted in ticks, so that a freeze of the whole service is not blamed on a stage."""
        self._wakes = {stage: asyncio.Event() for stage in STAGES}
        self._loops = {stage: asyncio.create_task(self._loop(stage)) for stage in STAGES}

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
        finally:
            self._follow()

    def tick(self) -> None:
        """Call every `TICK_S`."""
        self.order(Tick())
        for stage, running_s in self._running_s.items():
            self._running_s[stage] += TICK_S
            if running_s < STALL_S <= self._running_s[stage]:
                self.fail(f"the {stage} stage has stalled: one step has taken over {STALL_S:g} s")

    def resume(self) -> None:
        """A thread cannot be killed, so a stalled stage is replaced only when a person asks."""
        for stage in [stage for stage, running_s in self._running_s.items() if running_s >= STALL_S]:
            del self._running_s[stage]
            self._loops[stage].cancel()
            self._loops[stage] = asyncio.create_task(self._loop(stage))
            self.order(Restart(stage))
        self.order(Resume())
        self._hold_if_full()

    def fail(self, detail: str, error: Exception | None = None) -> None:
        self._failures.log(f"{self._name}: {detail[:MAX_TEXT]}", error)
        self.order(Stop(Reason.INTERNAL_ERROR, detail[:MAX_TEXT].encode(errors="replace").decode()))

    def status(self) -> RobotStatus:
        now = now_s()
        return status_of(
            self.navigator,
            now,
            name=self._name,
            rates_hz={part: meter.hz(now) for part, meter in self._rates.items()},
            latency_ms=self.latency.milliseconds(),
            dropped_frames=self._inbox.dropped,
        )

    def close(self) -> None:
        # A cancelled task refers back to this driver; letting go of it frees the map at once.
        while self._loops:
            self._loops.popitem()[1].cancel()

    async def _loop(self, stage: Stage) -> None:
        with closing(Worker(f"{self._name}-{stage}")) as worker:
            while await self._wakes[stage].wait():
                try:
                    # Control finishes work that has had its turn.
                    async with nullcontext() if stage == "control" else self._turns.take():
                        self._wakes[stage].clear()
                        await self._work(stage, worker)
                except Exception as error:
                    self._running_s.pop(stage, None)
                    self.fail(f"the {stage} stage failed: {error!r}", error)
                    self.order(Restart(stage))
                    await asyncio.sleep(_RESTART_S)

    async def _work(self, stage: Stage, worker: Worker) -> None:
        if stage == "filter":
            await self._admit_frame(worker)
        if not (stage == "map" and self._hold_if_full()) and self.navigator.due(stage, now_s()):
            await self._step(stage, worker)

    def _hold_if_full(self) -> bool:
        """A full map takes in nothing more, so the robot must not move in it."""
        chart = self.navigator.board.map
        full = chart is not None and chart.size_bytes > self._max_map_mb * 1e6
        if full and not self.navigator.mission.stop:
            detail = (
                f"the map is over max_map_mb, {self._max_map_mb}; restart the robot's program for a new one"
            )
            self.order(Stop(Reason.MAP_FULL, detail))
        return full

    async def _admit_frame(self, worker: Worker) -> None:
        if (encoded := self._inbox.take()) is None:
            return
        try:
            frame = await worker.run(partial(encoded.decode, self.navigator.setup.camera))
            header = self._timeline.steady(frame.header, frame.received_s)
        except ProtocolError as error:
            self._inbox.dropped += 1
            self._refuse(error)
        else:
            self.navigator.receive(replace(frame, header=header))

    async def _step(self, stage: Stage, worker: Worker) -> None:
        step = self.navigator.begin(stage, now_s())
        self._running_s[stage] = 0.0
        snapshot = await worker.run(partial(self.navigator.run, step))
        del self._running_s[stage]
        self.navigator.finish(step, snapshot, now_s())
        # The wheels are waiting for control, so the map does not compete with it, unless control is behind.
        self._follow(("control",) if stage == "filter" and "control" not in self._running_s else STAGES)
        self._rates[stage].count(now_s())
        if stage == "control" and step.board.belief:
            self.latency.add(now_s() - step.board.belief.frame.received_s)
            self.answered.set()
            self.answered.clear()

    def _follow(self, stages: tuple[Stage, ...] = STAGES) -> None:
        """After any change to the board: sends a new plan, and wakes those of the stages that are due."""
        navigator, now = self.navigator, now_s()
        if (decision := navigator.board.decision) and decision is not self._sent:
            self._sent = decision
            self._send(self._timeline.for_robot(decision.plan))
        for stage in stages:
            if navigator.due(stage, now):
                self._wakes[stage].set()
        self._chronicle.note_changes(navigator, now)

    def _refuse(self, error: ProtocolError) -> None:
        self._send(error.refusal())
        self._bad_frames.log(f"{self._name}: dropped a frame: {error}")
