"""Serves the dashboard's files as they lie in the package."""

import hashlib
from importlib import resources
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Request, Response

# Stated here, since Windows takes its types from a registry in which scripts are often plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
_FILES = {
    file.name: file.read_bytes()
    for file in (resources.files("pilotage.api") / "static").iterdir()
    if PurePath(file.name).suffix in _TYPES
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def front_page(request: Request) -> Response:
    return await static_file("index.html", request)


@router.get("/static/{name}")
async def static_file(name: str, request: Request) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    tag = f'"{hashlib.sha256(_FILES[name]).hexdigest()[:16]}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": _POLICY}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(_FILES[name], media_type=_TYPES[PurePath(name).suffix], headers=headers)
