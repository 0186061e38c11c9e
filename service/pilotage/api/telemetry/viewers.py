"""The telemetry WebSocket. It takes no orders, and nothing queues for a viewer: a slow one skips rounds."""

import asyncio
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from pydantic import BeforeValidator, Field

from pilotage.api.problems import problem
from pilotage.api.telemetry.feed import Feed
from pilotage.runtime.clock import now_s
from pilotage.runtime.driver import Driver
from pilotage.runtime.fleet import Fleet
from pilotage_protocol.model import Model
from pilotage_protocol.reasons import Reason
from pilotage_protocol.telemetry import DEFAULT_RATE_HZ, DEFAULT_TOPICS, EventMessage, Topic

MAX_VIEWERS = 64
_EVENTS_A_ROUND = 200
_LONGEST_FRAME_GAP_S = 0.15

router = APIRouter(prefix="/v1")


class Subscription(Model):
    rate_hz: float = Field(default=DEFAULT_RATE_HZ, ge=0.1, le=30)
    topics: Annotated[tuple[Topic, ...], BeforeValidator(lambda lists: ",".join(lists).split(","))] = (
        DEFAULT_TOPICS
    )
    after: int | None = Field(default=None, ge=0)
    """The id of the last event that the viewer has. Without it, only new ones are sent."""
    paced: bool = False
    """Each round is one JSON list, and the next waits for any message in answer, so none goes stale."""


class Audience:
    def __init__(self, fleet: Fleet) -> None:
        self.viewers = 0
        self._fleet = fleet
        self._feeds: WeakKeyDictionary[Driver, Feed] = WeakKeyDictionary()

    async def serve(self, socket: WebSocket, name: str, wish: Subscription) -> None:
        self._fleet.robot(name)
        if self.viewers >= MAX_VIEWERS:
            refusal = problem(429, Reason.INVALID_REQUEST, f"{MAX_VIEWERS} viewers are connected already")
            return await socket.send_denial_response(refusal)
        if wish.after is None:
            wish = wish.model_copy(update={"after": self._fleet.events.latest_id})
        self.viewers += 1
        try:
            await socket.accept()
            answered = asyncio.Event()
            async with asyncio.TaskGroup() as tasks:
                sending = tasks.create_task(self._send(socket, name, wish, answered))
                while (await socket.receive())["type"] != "websocket.disconnect":
                    answered.set()
                sending.cancel()
        finally:
            self.viewers -= 1

    async def _send(self, socket: WebSocket, name: str, wish: Subscription, answered: asyncio.Event) -> None:
        with suppress(WebSocketDisconnect):
            async with aclosing(self._rounds(name, wish)) as rounds:
                async for texts in rounds:
                    if not wish.paced:
                        for text in texts:
                            await socket.send_text(text)
                    elif texts:
                        answered.clear()
                        await socket.send_text(f"[{','.join(texts)}]")
                        await answered.wait()
            await socket.close(reason="the robot has been forgotten")

    async def _rounds(self, name: str, wish: Subscription) -> AsyncGenerator[list[str], None]:
        """What is new in each. Viewers of one rate keep the same beat, and so share their messages."""
        period_s, event_id, sent = 1 / wish.rate_hz, wish.after or 0, dict[Topic, str]()
        beat = math.floor(now_s() / period_s)
        while robot := self._fleet.robots.get(name):
            await _lull(robot.driver, min(period_s, _LONGEST_FRAME_GAP_S))
            latest = await self._feeds.setdefault(robot.driver, Feed()).latest(robot.driver, wish.topics)
            texts = [text for topic, text in latest.items() if text != sent.get(topic)]
            sent = latest
            if "event" in wish.topics and (events := self._fleet.events.after(event_id)[:_EVENTS_A_ROUND]):
                event_id = events[-1].id
                texts += [EventMessage(event=each).model_dump_json() for each in events if each.robot == name]
            yield texts
            beat = max(beat + 1, math.floor(now_s() / period_s))
            await asyncio.sleep(beat * period_s - now_s())


async def _lull(driver: Driver, at_most_s: float) -> None:
    """Returns just after a command has left, when the next frame is farthest off."""
    with suppress(TimeoutError):
        async with asyncio.timeout(at_most_s):
            await driver.answered.wait()


@router.websocket("/robots/{name}/telemetry")
async def telemetry(socket: WebSocket, name: str, wish: Annotated[Subscription, Query()]) -> None:
    audience: Audience = socket.app.state.audience
    await audience.serve(socket, name, wish)
