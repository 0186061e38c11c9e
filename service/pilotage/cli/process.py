"""Running the service as a process's whole job."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from types import FrameType
from typing import Any

_SWITCH_INTERVAL_S = 0.0005
_POOL_SIZES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def reserve_cores() -> None:
    """Libraries' thread pools would only fight the stages' threads. Call before importing NumPy."""
    for variable in _POOL_SIZES:
        os.environ.setdefault(variable, "1")
    import cv2

    cv2.setNumThreads(1)
    # By default a stage that wakes may wait 5 ms for another to let go of the interpreter.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)


def on_termination(handler: Callable[[int, FrameType | None], object]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def run_until_terminated(job: Coroutine[Any, Any, None]) -> None:
    """SIGINT or SIGTERM cancels the job, once, so that nothing cuts its clean-up short."""
    # pyzmq needs a selector loop, which is not the default on Windows.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner, suppress(asyncio.CancelledError):
        loop = runner.get_loop()
        task = loop.create_task(job)

        def cancel_once(number: int, frame: FrameType | None) -> None:
            if not task.done():
                loop.call_soon_threadsafe(lambda: task.cancelling() or task.cancel())

        on_termination(cancel_once)
        loop.run_until_complete(task)
