"""Serves the dashboard and the API reference from installed files, under one policy."""

import hashlib
from functools import cache
from importlib import resources
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Request, Response

# Stated here, since Windows takes its types from a registry in which scripts are often plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
_FILES = {
    file.name: file
    for file in (resources.files("pilotage.api") / "static").iterdir()
    if PurePath(file.name).suffix in _TYPES
}
_SWAGGER_FILES = ("swagger-ui-bundle.js", "swagger-ui.css")

router = APIRouter(include_in_schema=False)


@router.get("/")
async def front_page(request: Request) -> Response:
    return await static_file("index.html", request)


@router.get("/docs")
async def reference(request: Request) -> Response:
    return await static_file("docs.html", request)


@router.get("/static/{name}")
async def static_file(name: str, request: Request) -> Response:
    content, tag = _content_and_tag(name)
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": _POLICY}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_TYPES[PurePath(name).suffix], headers=headers)


@cache
def _content_and_tag(name: str) -> tuple[bytes, str]:
    file = (
        resources.files("fastapi_offline") / "static" / name if name in _SWAGGER_FILES else _FILES.get(name)
    )
    if file is None:
        raise HTTPException(404)
    content = file.read_bytes()
    return content, f'"{hashlib.sha256(content).hexdigest()[:16]}"'
