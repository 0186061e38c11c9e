"""Keeps an overloaded service prompt.

With more steps running than cores, each takes longer and every frame is old when it is answered. Steps that
wait for a turn instead begin with the newest frame, and the ones before it are dropped.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_LONGEST_S = 0.25
_STAGES_THAT_WAIT = 3


class Turns:
    def __init__(self) -> None:
        self._free = asyncio.Semaphore(max(os.cpu_count() or 1, _STAGES_THAT_WAIT))

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        """A turn lapses, so that one robot's stalled stage cannot hold up the others."""
        await self._free.acquire()
        lapse = asyncio.ensure_future(asyncio.sleep(_LONGEST_S))
        lapse.add_done_callback(lambda _: self._free.release())
        try:
            yield
        finally:
            lapse.cancel()
