"""Worker processes that use one thread each and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def in_workers(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[list[Future[Result]]]:
    """Yields a future for each job. Leaving the block early abandons what is unfinished."""
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    with ProcessPoolExecutor(workers, context, _end_with_parent, (lifeline,)) as pool, lifeline, held_end:
        with _inheritance():
            futures = [pool.submit(work, job) for job in jobs]
        yield futures
        pool.shutdown()


@contextmanager
def _inheritance() -> Iterator[None]:
    """What a worker must have from birth: one thread, and deafness to Ctrl-C, which its parent handles."""
    with ExitStack() as undo:
        for name in _THREAD_COUNTS:
            undo.callback(_set_variable, name, os.environ.get(name))
            _set_variable(name, "1")
        if threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        del os.environ[name]
    else:
        os.environ[name] = value


def _end_with_parent(lifeline: Connection) -> None:
    def watch() -> None:
        try:
            lifeline.recv_bytes()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
