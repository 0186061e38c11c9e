"""Stops the wheels however the program ends, short of being killed outright."""

import atexit
import faulthandler
import functools
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

END_SIGNALS = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]

_halts: dict[Callable[[], None], int] = {}
"""With the process that each belongs to: a forked child must leave its parent's robot alone."""


@contextmanager
def halting_on_exit(halt: Callable[[], None]) -> Iterator[None]:
    """Within the block, `halt` is called before the interpreter exits or acts on an end signal."""
    with ExitStack() as stack:
        _halts[halt] = os.getpid()
        stack.callback(_halts.pop, halt)
        atexit.unregister(_halt_all)
        atexit.register(_halt_all)  # last in, so it runs before the program's own clean-up closes the motors
        for number in END_SIGNALS:
            if threading.current_thread() is threading.main_thread():
                stack.enter_context(_handling(number))
            elif sys.platform != "win32" and signal.getsignal(number) == signal.SIG_DFL:
                faulthandler.unregister(number)
                faulthandler.register(number, _alarm_pipe(number), all_threads=False)
        yield


def _halt_all() -> None:
    for halt, process in _halts.copy().items():
        if process == os.getpid():
            halt()


@contextmanager
def _handling(number: signal.Signals) -> Iterator[None]:
    """Halts, then goes on to the program's own handler, or exits. An ignored signal (nohup) stays ignored."""
    previous = signal.getsignal(number)

    def handle(received: int, frame: FrameType | None) -> None:
        _halt_all()
        if not callable(previous):
            raise SystemExit(128 + received)
        previous(received, frame)

    if previous != signal.SIG_IGN:
        signal.signal(number, handle)
    try:
        yield
    finally:
        if signal.getsignal(number) is handle and threading.current_thread() is threading.main_thread():
            signal.signal(number, previous or signal.SIG_DFL)


if sys.platform != "win32":

    @functools.cache
    def _alarm_pipe(number: signal.Signals) -> int:
        """A descriptor that, once written to, halts and then ends the process by the signal.

        Only the main thread may set a signal handler, but any thread may have faulthandler write on a signal.
        """
        readable, writable = os.pipe()

        def wait() -> None:
            os.read(readable, 1)
            _halt_all()
            faulthandler.unregister(number)
            os.kill(os.getpid(), number)

        def forget() -> None:
            faulthandler.unregister(number)
            _alarm_pipe.cache_clear()

        threading.Thread(target=wait, name=f"pilotage-{number.name}", daemon=True).start()
        os.register_at_fork(after_in_child=forget)
        return writable
