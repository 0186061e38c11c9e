"""A thread for slow calls, which the process does not wait for when it exits."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Worker:
    """An executor's threads are joined on exit, so one call that hangs would keep the service from ending."""

    def __init__(self, name: str) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], object]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def run(self, call: Callable[[], _Result]) -> "asyncio.Future[_Result]":
        outcome: Future[_Result] = Future()
        self._jobs.put((outcome, call))
        return asyncio.wrap_future(outcome)

    def close(self) -> None:
        self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            _settle(*job)
            del job  # It may hold a whole map.


def _settle(outcome: Future[Any], call: Callable[[], object]) -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:  # On the event loop, a SystemExit would end every robot's service.
            outcome.set_exception(RuntimeError(repr(error)))
