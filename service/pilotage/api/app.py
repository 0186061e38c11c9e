"""The HTTP application."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from pilotage.api import routes
from pilotage.api.guard import SameOriginOnly
from pilotage.api.inputs import TheFleet
from pilotage.api.problems import answer_http_error, answer_refusal
from pilotage.core.orders import RefusedError
from pilotage.runtime.fleet import Fleet

_health = APIRouter(tags=["health"])


@_health.get("/livez")
async def alive() -> dict[str, bool]:
    return {"alive": True}


@_health.get("/readyz", responses={503: {"description": "Still compiling"}})
async def ready(fleet: TheFleet, response: Response) -> dict[str, bool]:
    """Whether the kernels are compiled, and robots accepted."""
    response.status_code = 200 if fleet.ready else 503
    return {"ready": fleet.ready}


@_health.get("/", include_in_schema=False)
async def front_page() -> RedirectResponse:
    return RedirectResponse("/docs")


def make_app(fleet: Fleet) -> FastAPI:
    app = FastAPI(
        title="Pilotage",
        summary="Goals and status for wheeled robots. Metres, radians and seconds; x forward, y left.",
        version=version("pilotage"),
        redoc_url=None,
        exception_handlers={RefusedError: answer_refusal, HTTPException: answer_http_error},
    )
    app.state.fleet = fleet
    app.add_middleware(SameOriginOnly)
    app.include_router(routes.router)
    app.include_router(_health)
    return app
