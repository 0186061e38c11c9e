"""A browser on this machine can reach loopback. This keeps pages from elsewhere away from the robots."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilotage.api.problems import problem
from pilotage.runtime.settings import is_loopback
from pilotage_protocol.reasons import Reason


class SameOriginOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframeable(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "DENY"
            await send(message)

        objection = _objection(Headers(scope=scope))
        app = problem(403, Reason.INVALID_REQUEST, objection) if objection else self._app
        await app(scope, receive, send_unframeable)


def _objection(headers: Headers) -> str | None:
    host = headers.get("host", "")
    # A page whose own name has been pointed at 127.0.0.1 still sends that name as the host.
    if not is_loopback(re.sub(r":\d+$", "", host)):
        return "the Host header must name this machine: 127.0.0.1, localhost or [::1]"
    if headers.get("origin") not in (None, f"http://{host}"):
        return "requests from web pages of another origin are refused"
    return None
