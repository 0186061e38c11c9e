"""The ZeroMQ socket that every robot talks to."""

import asyncio
from collections.abc import AsyncIterator

import zmq
import zmq.asyncio

from pilotage.runtime.settings import parse_address
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.messages import FromService
from pilotage_protocol.wire import MAX_PART_BYTES, encode

Peer = bytes
"""ZeroMQ's name for one connection."""

_LAST_WORDS_MS = 500


class Stream:
    def __init__(self, address: str) -> None:
        self._context = zmq.asyncio.Context()
        self._socket = socket = self._context.socket(zmq.ROUTER)
        socket.ipv6 = parse_address(address, "tcp").is_ipv6
        socket.router_mandatory = True
        socket.router_handover = True
        socket.maxmsgsize = MAX_PART_BYTES
        socket.rcvhwm = 8
        socket.linger = _LAST_WORDS_MS
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            self.close()
            raise PilotageError(
                f"cannot listen for robots on {address}: {zmq.strerror(error.errno or 0)}"
            ) from None
        self.address = socket.getsockopt_string(zmq.LAST_ENDPOINT)

    async def messages(self) -> AsyncIterator[tuple[Peer, list[bytes]]]:
        while True:
            peer, *parts = await self._socket.recv_multipart()
            yield peer, parts
            await asyncio.sleep(0)  # A message that is already waiting would not let the other tasks run.

    def send(self, peer: Peer, message: FromService) -> bool:
        """Never waits. False if the connection has closed, or its far end has long stopped reading."""
        sending = self._socket.send_multipart([peer, encode(message)], zmq.DONTWAIT)
        return asyncio.ensure_future(sending).exception() is None

    def close(self) -> None:
        """Waits a moment for what has been sent to leave."""
        self._socket.close()
        self._context.term()
