"""What has happened to every robot and goal, numbered, for those who follow it."""

import asyncio
import itertools
from collections import deque

from pilotage.runtime.clock import now_s
from pilotage.runtime.store import Store
from pilotage_protocol.schemas import Event, Goal, RobotChange

MAX_EVENTS = 10_000


class EventLog:
    """Holds nothing for a reader, so one that falls behind costs nothing, and misses only the oldest."""

    def __init__(self, store: Store) -> None:
        self._store = store
        kept = sorted(store.read("events", Event), key=lambda event: event.id)
        self.latest_id = kept[-1].id if kept else 0
        self._events = deque((event.model_dump_json() for event in kept), MAX_EVENTS)
        """As JSON, which takes a fraction of the memory."""
        self._added = asyncio.Event()

    def add(self, robot: str, change: Goal | RobotChange) -> None:
        fields = {"type": "goal", "goal": change} if isinstance(change, Goal) else {"status": change}
        self.latest_id += 1
        head = {"id": self.latest_id, "time": now_s(), "robot": robot, "type": "robot"}
        event = Event.model_validate(head | fields)
        self._events.append(event.model_dump_json())
        self._store.put("events", "", str(self.latest_id % MAX_EVENTS), event)
        self._added.set()
        self._added = asyncio.Event()

    def after(self, event_id: int) -> list[Event]:
        """Oldest first. An id that has not been reached is from an earlier run, and so gets them all."""
        count = self.latest_id - event_id if event_id <= self.latest_id else MAX_EVENTS
        newest = itertools.islice(reversed(self._events), min(count, MAX_EVENTS))
        return [Event.model_validate_json(text) for text in newest][::-1]

    async def wait_after(self, event_id: int) -> list[Event]:
        """Like `after`, but waits until there is at least one."""
        while not (events := self.after(event_id)):
            await self._added.wait()
        return events
