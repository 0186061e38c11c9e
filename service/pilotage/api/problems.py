"""Every refusal is answered with a `Problem`."""

from collections.abc import Mapping

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from pilotage.core.orders import RefusedError
from pilotage_protocol.reasons import Reason
from pilotage_protocol.schemas import Problem

_STATUS_CODES = {
    Reason.NOT_FOUND: 404,
    Reason.NO_FRAMES: 404,
    Reason.INVALID_REQUEST: 422,
    Reason.GOAL_BLOCKED: 422,
    Reason.GOAL_TOO_FAR: 422,
}
_CONFLICT = 409
"""For every other reason: the request is sound, but not while the robot is as it is."""


def problem(code: int, reason: Reason, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    # JSON can spell half a surrogate pair, which an answer that quotes it could not encode.
    detail = detail.encode(errors="replace").decode()
    return JSONResponse(Problem(reason=reason, detail=detail).model_dump(), code, headers)


async def answer_refusal(request: Request, error: RefusedError) -> JSONResponse:
    return problem(_STATUS_CODES.get(error.reason, _CONFLICT), error.reason, str(error))


async def answer_http_error(request: Request, error: HTTPException) -> JSONResponse:
    reason = Reason.NOT_FOUND if error.status_code == 404 else Reason.INVALID_REQUEST
    detail = f"{request.method} {request.url.path[:200]}: {error.detail}"
    headers = dict(error.headers or {})
    if error.status_code == 405:  # Starlette names the methods of only one of the path's routes.
        paths = request.app.openapi()["paths"]
        matching = [
            methods for path, methods in paths.items() if compile_path(path)[0].match(request.url.path)
        ]
        headers |= {"Allow": ", ".join(matching[0]).upper()} if matching else {}
    return problem(error.status_code, reason, detail, headers)
