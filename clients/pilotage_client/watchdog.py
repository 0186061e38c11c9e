"""The thread that owns the wheels. It takes no lock and writes no log, so only `drive` can hold it up."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from pilotage_client.latch import Latch
from pilotage_protocol.hardware import Body
from pilotage_protocol.messages import MAX_APPLIED
from pilotage_protocol.plan import PLAN_LIFETIME_S, Command, Plan

PERIOD_S = 0.02
EARLY_S = 0.05
"""Plans expire this much early: one period, and the rest for a busy scheduler."""
HANG_S = 0.5


class Watchdog:
    def __init__(self, drive: Callable[[Command], object], body: Body, latch: Latch) -> None:
        self.applied: deque[tuple[int, Command]] = deque(maxlen=MAX_APPLIED)
        self._drive = drive
        self._body = body
        self._latch = latch
        self._plan: Plan | None = None
        self._closing = False
        self._calling_since_ns: int | None = None
        self._call_times_s = deque([0.0], maxlen=10)
        self._wake: queue.SimpleQueue[None] = queue.SimpleQueue()  # unlike an Event, safe in a signal handler
        self._zeroed = False
        self._thread = threading.Thread(target=self._run, name="pilotage-watchdog", daemon=True)
        self._rescue: threading.Thread | None = None

    def start(self) -> None:
        """Returns once `drive` has had its first zeros."""
        self._thread.start()
        _wait_until(lambda: self._zeroed, HANG_S)

    def play(self, plan: Plan | None) -> None:
        self._plan = plan
        self._wake.put(None)

    def check(self) -> None:
        """For other threads: if `drive` hangs, latches a fault and offers it zeros from a new thread."""
        now_ns, since_ns = time.monotonic_ns(), self._calling_since_ns
        if since_ns is not None and (now_ns - since_ns) * 1e-9 > HANG_S and self._rescue is None:
            self._latch.fail(f"drive hung: a call took over {HANG_S} s")
            rescue = threading.Thread(
                target=self._call, args=[Command()], name="pilotage-rescue", daemon=True
            )
            rescue.start()
            self._rescue = rescue

    def close(self) -> None:
        """Returns once `drive` has had its last zeros, or has hung."""
        self._closing = True
        self.play(None)
        _wait_until(lambda: not self._thread.is_alive(), 3 * HANG_S)  # the call under way, and then the last
        self.check()
        _wait_until(lambda: self._rescue is None or not self._rescue.is_alive(), HANG_S)

    def _run(self) -> None:
        self._apply(Command())
        self._zeroed = True
        while not self._closing:
            due_s = time.monotonic() + PERIOD_S
            self._apply(self._command_now())
            with suppress(queue.Empty):
                self._wake.get(timeout=max(due_s - time.monotonic(), 0.001))
                while True:
                    self._wake.get_nowait()
        self._apply(Command())

    def _command_now(self) -> Command:
        if self._latch.stop is not None:
            return Command()
        plan, now_ns = self._plan, time.monotonic_ns()
        # A slow `drive` must be back in time to be given zeros.
        lifetime_s = PLAN_LIFETIME_S - EARLY_S - max(self._call_times_s)
        if plan is None or (now_ns - plan.frame_stamp_ns) * 1e-9 >= lifetime_s:
            return Command()
        return plan.command_at(now_ns, self._body)

    def _apply(self, command: Command) -> None:
        self._calling_since_ns = started_ns = time.monotonic_ns()
        if not self.applied or self.applied[-1][1] != command:
            self.applied.append((started_ns, command))
        self._call(command)
        self._calling_since_ns = None
        self._call_times_s.append((time.monotonic_ns() - started_ns) * 1e-9)

    def _call(self, command: Command) -> None:
        try:
            self._drive(command)
        except BaseException as error:  # even SystemExit must not end the thread that stops the wheels
            self._latch.fail(f"drive raised {error!r}", error)


def _wait_until(done: Callable[[], bool], timeout_s: float) -> None:
    """Polls, because a second Ctrl-C inside `Thread.join` can leave a live thread marked as ended."""
    deadline_s = time.monotonic() + timeout_s
    while not done() and time.monotonic() < deadline_s:
        time.sleep(0.002)
