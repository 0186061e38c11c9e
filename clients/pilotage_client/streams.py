"""Telemetry, for either client. A round is asked for once the last has been read, so it is fresh."""

from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import TypeAdapter
from websockets.asyncio.client import connect as connect_async
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from pilotage_client.calls import TIMEOUT_S, refusal, tls_context
from pilotage_client.errors import ServiceError
from pilotage_protocol.telemetry import Message, Topic

_MAX_ROUND_BYTES = 16 * 2**20
_ROUND: TypeAdapter[list[Message]] = TypeAdapter(list[Message])


class Telemetry:
    def __init__(
        self, http: httpx.Client | httpx.AsyncClient, path: str, rate_hz: float, topics: Sequence[Topic]
    ) -> None:
        query: dict[str, Any] = {"rate_hz": rate_hz, "topics": topics, "paced": True}
        self._request = http.build_request("GET", path, params=query)
        url, headers = self._request.url, self._request.headers
        self._options: dict[str, Any] = {
            "uri": str(url.copy_with(scheme="wss" if url.scheme == "https" else "ws")),
            "additional_headers": {name: headers[name] for name in ["authorization"] if name in headers},
            "proxy": http.trust_env or None,
            "ssl": tls_context(url),
            "compression": None,
            "open_timeout": TIMEOUT_S,
            "max_size": _MAX_ROUND_BYTES,
        }

    def messages(self) -> Generator[Message, None, None]:
        with self._explained(), connect(**self._options) as socket:
            while True:
                yield from _ROUND.validate_json(socket.recv(), extra="ignore")
                socket.send("")

    async def messages_async(self) -> AsyncGenerator[Message, None]:
        with self._explained():
            async with connect_async(**self._options) as socket:
                while True:
                    for message in _ROUND.validate_json(await socket.recv(), extra="ignore"):
                        yield message
                    await socket.send("")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        url = self._request.url.copy_with(query=None)
        try:
            yield
        except InvalidStatus as error:
            code, body = error.response.status_code, bytes(error.response.body)
            raise refusal(httpx.Response(code, content=body, request=self._request)) from None
        except (OSError, WebSocketException) as error:
            raise ServiceError(f"no telemetry from {url} ({str(error) or type(error).__name__})") from error
