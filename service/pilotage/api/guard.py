"""Stands before the whole application: it keeps out web pages from elsewhere, and callers without a token."""

import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilotage.api.problems import problem
from pilotage.core.orders import RefusedError
from pilotage.runtime.addresses import is_loopback
from pilotage.runtime.keys import Keyring
from pilotage_protocol.reasons import Reason

_SUBPROTOCOL = "pilotage"
_PUBLIC_PATHS = re.compile(r"/(|docs|openapi\.json|livez|readyz|static/.*)")
"""They say nothing about any robot."""


class Guard:
    """Without a keyring, the service is on loopback, and any program on this machine is trusted."""

    def __init__(self, app: ASGIApp, keyring: Keyring | None) -> None:
        self._app, self._keyring = app, keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Frame-Options"], headers["X-Content-Type-Options"] = "DENY", "nosniff"
            elif message["type"] == "websocket.accept" and _SUBPROTOCOL in _subprotocols(scope):
                message["subprotocol"] = _SUBPROTOCOL
            await send(message)

        app, caller = self._app, HTTPConnection(scope)
        try:
            self._check_source(caller)
            self._check_token(caller)
        except RefusedError as error:
            if error.reason is Reason.UNAUTHORISED:
                app = problem(401, error.reason, str(error), {"WWW-Authenticate": "Bearer"})
            else:
                app = problem(403, error.reason, str(error))
        await app(scope, receive, send_guarded)

    def _check_source(self, caller: HTTPConnection) -> None:
        host = caller.headers.get("host", "")
        # A page whose own name has been pointed at 127.0.0.1 still sends that name. It cannot know a token.
        if self._keyring is None and not is_loopback(re.sub(r":\d+$", "", host)):
            detail = "the Host header must name this machine: 127.0.0.1, localhost or [::1]"
            raise RefusedError(Reason.INVALID_REQUEST, detail)
        if caller.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise RefusedError(
                Reason.INVALID_REQUEST, "requests from web pages of another origin are refused"
            )

    def _check_token(self, caller: HTTPConnection) -> None:
        caller.state.read_only = False
        if self._keyring is None or hmac.compare_digest(
            token := _token(caller), self._keyring.token.encode()
        ):
            return
        caller.state.read_only = True
        reads = caller.scope.get("method", "GET") in ("GET", "HEAD")
        if hmac.compare_digest(token, self._keyring.read_token.encode()):
            if not reads:
                raise RefusedError(Reason.READ_ONLY, "this token may only read")
        elif not (reads and caller.scope["type"] == "http" and _PUBLIC_PATHS.fullmatch(caller.scope["path"])):
            fault = "the token is wrong" if token else "a token is needed"
            raise RefusedError(
                Reason.UNAUTHORISED, f"{fault}; `pilotage token` prints it, beside the service"
            )


def _token(caller: HTTPConnection) -> bytes:
    """A browser cannot give a WebSocket a header, so there the token comes as a subprotocol."""
    scheme, _, token = caller.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        offers = (offer for offer in _subprotocols(caller.scope) if offer.startswith("bearer."))
        token = next(offers, "").removeprefix("bearer.")
    return token.strip().encode()


def _subprotocols(scope: Scope) -> list[str]:
    return [name.strip() for offer in scope.get("subprotocols", ()) for name in offer.split(",")]
