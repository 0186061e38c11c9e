"""The HTTP application."""

import asyncio
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from starlette.exceptions import HTTPException

from pilotage.api import dashboard, routes
from pilotage.api.inputs import TheFleet
from pilotage.api.problems import answer_http_error, answer_refusal
from pilotage.api.telemetry import events, metrics, viewers
from pilotage.controllers.registry import CONTROLLERS
from pilotage.core.orders import RefusedError
from pilotage.runtime.fleet import Fleet
from pilotage_protocol.errors import describe_invalid
from pilotage_protocol.reasons import Reason
from pilotage_protocol.telemetry import ServiceInfo

_health = APIRouter(tags=["health"])


@_health.get("/livez")
async def alive() -> dict[str, bool]:
    return {"alive": True}


@_health.get("/readyz", responses={503: {"description": "Still compiling"}})
async def ready(fleet: TheFleet, response: Response) -> dict[str, bool]:
    """Whether the kernels are compiled, and robots accepted."""
    response.status_code = 200 if fleet.ready else 503
    return {"ready": fleet.ready}


@_health.get("/v1/service")
async def describe_service(fleet: TheFleet, request: Request) -> ServiceInfo:
    return ServiceInfo(
        version=request.app.version,
        controllers=list(CONTROLLERS),
        read_only=request.state.read_only,
        latest_event_id=fleet.events.latest_id,
    )


async def _answer_bad_query(request: Request, error: RequestValidationError) -> Response:
    return await answer_refusal(
        request, RefusedError(Reason.INVALID_REQUEST, describe_invalid(error.errors()))
    )


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Declares the token, which `Guard` checks out of FastAPI's sight. Without keys, none is needed."""
        document = super().openapi()
        scheme = {"type": "http", "scheme": "bearer", "description": "From `pilotage token`"}
        document["components"]["securitySchemes"] = {"token": scheme}
        document["security"] = [{"token": []}, {}]
        return document


def make_app(fleet: Fleet) -> FastAPI:
    app = _Application(
        title="Pilotage",
        summary="Goals and status for wheeled robots. Metres, radians and seconds; x forward, y left.",
        version=version("pilotage"),
        docs_url=None,
        redoc_url=None,
        exception_handlers={
            RefusedError: answer_refusal,
            HTTPException: answer_http_error,
            RequestValidationError: _answer_bad_query,
            WebSocketRequestValidationError: _answer_bad_query,
        },
    )
    app.state.fleet = fleet
    app.state.audience = viewers.Audience(fleet)
    app.state.metrics = metrics.metrics_of(fleet, app.state.audience)
    app.state.closing = asyncio.Event()
    for router in (routes.router, events.router, viewers.router, metrics.router, _health, dashboard.router):
        app.include_router(router)
    return app
