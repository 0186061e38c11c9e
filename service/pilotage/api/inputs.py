"""What handlers are given. All of it is async, and so stays on the event loop, which owns the robots."""

import json
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from pydantic import ValidationError
from starlette.requests import ClientDisconnect, HTTPConnection

from pilotage.core.orders import RefusedError
from pilotage.runtime.fleet import Fleet
from pilotage.runtime.robot import Robot
from pilotage_protocol.errors import describe_invalid
from pilotage_protocol.model import Model
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import GoalRequest

MAX_BODY_BYTES = 16 * 1024

Body = TypeVar("Body", bound=Model)


def body_schema(model: type[Model], **more: object) -> dict[str, object]:
    """The `openapi_extra` of a handler that calls `read_body`."""
    content = {"application/json": {"schema": model.model_json_schema(), **more}}
    return {"requestBody": {"required": True, "content": content}}


GOAL_BODY_SCHEMA = body_schema(GoalRequest, example={"x": 2.0, "y": 1.0})


async def _fleet(caller: HTTPConnection) -> Fleet:
    fleet: Fleet = caller.app.state.fleet
    return fleet


TheFleet = Annotated[Fleet, Depends(_fleet)]


async def _robot(name: str, fleet: TheFleet) -> Robot:
    return fleet.robot(name)


async def _goal_request(request: Request) -> GoalRequest:
    return await read_body(request, GoalRequest)


async def read_body(request: Request, model: type[Body]) -> Body:
    """JSON whatever the content type, which `curl -d` gets wrong; strict, so that `true` is no coordinate."""
    try:
        return model.model_validate(json.loads(await _bounded_body(request)), strict=True)
    except ValidationError as error:
        raise RefusedError(Reason.INVALID_REQUEST, describe_invalid(error.errors())) from None
    except (ValueError, RecursionError, ClientDisconnect) as error:
        detail = f"the body must be JSON, with double quotes around each field's name: {error}"
        raise RefusedError(Reason.INVALID_REQUEST, detail) from None


async def _bounded_body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES} bytes")
    return body


NamedRobot = Annotated[Robot, Depends(_robot)]
GoalBody = Annotated[GoalRequest, Depends(_goal_request)]
