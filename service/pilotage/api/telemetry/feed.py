"""One robot's latest messages: each made once for all its viewers, off the event loop, and only if wanted."""

import asyncio
import math
import time
from collections.abc import Collection
from typing import NamedTuple

from pilotage.api.telemetry.topics import SOURCES
from pilotage.core.board import Board
from pilotage.core.journal import Setup
from pilotage.runtime.clock import now_s
from pilotage.runtime.driver import Driver
from pilotage_protocol.telemetry import StatusMessage, Topic

_SAME_MOMENT_S = 0.02
_JITTER = 0.7
"""Of a topic's period: a viewer that comes this early is not made to wait another round."""
_BUDGET_S = 0.015
"""A message that takes longer to make, such as a huge map, stretches its topic's period in proportion."""


class _Made(NamedTuple):
    text: str | None = None
    versions: list[int] | None = None
    keep_until_s: float = -math.inf


class Feed:
    """For one driver, which it does not keep alive."""

    def __init__(self) -> None:
        self._made = dict.fromkeys(SOURCES, _Made())
        self._status = _Made()
        self._making = asyncio.Lock()

    async def latest(self, driver: Driver, topics: Collection[Topic]) -> dict[Topic, str]:
        """As JSON. A topic with nothing to say yet is left out."""
        wanted = [topic for topic in SOURCES if topic in topics]
        async with self._making:
            board, setup = driver.navigator.board, driver.navigator.setup
            if stale := [topic for topic in wanted if self._is_stale(topic, board)]:
                self._made |= await asyncio.to_thread(
                    lambda: {topic: _make(topic, board, setup) for topic in stale}
                )
        texts = {topic: self._made[topic].text for topic in wanted}
        if "status" in topics:
            if (now := now_s()) >= self._status.keep_until_s:
                text = StatusMessage(time=now, status=driver.status()).model_dump_json()
                self._status = _Made(text, keep_until_s=now + _SAME_MOMENT_S)
            texts["status"] = self._status.text
        return {topic: text for topic, text in texts.items() if text}

    def _is_stale(self, topic: Topic, board: Board) -> bool:
        made = self._made[topic]
        return now_s() >= made.keep_until_s and _versions(topic, board) != made.versions


def _make(topic: Topic, board: Board, setup: Setup) -> _Made:
    source, began_s, cpu_s = SOURCES[topic], now_s(), time.thread_time()
    message = source.make(board, setup)
    text = message.model_dump_json() if message else None
    keep_s = source.period_s * max(_JITTER, (time.thread_time() - cpu_s) / _BUDGET_S)
    return _Made(text, _versions(topic, board), began_s + keep_s)


def _versions(topic: Topic, board: Board) -> list[int]:
    return [getattr(board.versions, snapshot) for snapshot in SOURCES[topic].reads]
