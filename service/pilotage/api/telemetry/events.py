"""Goal and robot events as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from fastapi.responses import StreamingResponse

from pilotage.api.inputs import TheFleet
from pilotage.runtime.events import EventLog
from pilotage_protocol.schemas import Problem

KEEP_ALIVE_S = 5.0

router = APIRouter(
    prefix="/v1", tags=["telemetry"], responses={"4XX": {"model": Problem, "description": "Refused"}}
)


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/events", response_class=EventStream)
async def follow_events(
    request: Request,
    fleet: TheFleet,
    after: Annotated[int | None, Query(ge=0)] = None,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
) -> EventStream:
    """Those after the given id, then new ones as they happen. A reconnecting browser sends the header."""
    first = next(each for each in (last_event_id, after, fleet.events.latest_id) if each is not None)
    lines = _lines(fleet.events, first, request.app.state.closing)
    return EventStream(lines, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})


async def _lines(log: EventLog, event_id: int, closing: asyncio.Event) -> AsyncIterator[str]:
    while True:
        events = log.after(event_id)
        if not events:
            if closing.is_set():
                return
            yield ":\n\n"
            await _news(log, event_id, closing)
        for event in events:
            event_id = event.id
            yield f"id: {event.id}\ndata: {event.model_dump_json()}\n\n"
            await asyncio.sleep(0)  # A long backlog must not hold up the robots.


async def _news(log: EventLog, event_id: int, closing: asyncio.Event) -> None:
    waits = [asyncio.create_task(log.wait_after(event_id)), asyncio.create_task(closing.wait())]
    try:
        await asyncio.wait(waits, timeout=KEEP_ALIVE_S, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
