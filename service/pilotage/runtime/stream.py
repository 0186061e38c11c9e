"""The ZeroMQ socket that every robot talks to."""

import asyncio
from collections.abc import AsyncIterator
from typing import NamedTuple

import zmq
import zmq.asyncio
from zmq.utils import z85

from pilotage.runtime.addresses import parse_address
from pilotage.runtime.keys import Keyring
from pilotage.runtime.logs import Throttle
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.messages import FromService
from pilotage_protocol.wire import MAX_PART_BYTES, encode

_LAST_WORDS_MS = 500
_HANDSHAKE_MS = 5000
_IDLE_S = 10


def public_key_of(keyring: Keyring) -> str:
    return z85.decode(zmq.curve_public(z85.encode(keyring.secret_key))).hex()


class Peer(NamedTuple):
    """One connection."""

    routing_id: bytes
    key: str | None
    """The public key that it has proved to own, if the stream is secure."""


class Stream:
    """With a keyring, it is encrypted, and completes a handshake only with a paired key."""

    def __init__(self, address: str, keyring: Keyring | None) -> None:
        self.keyring = keyring
        self._context = zmq.asyncio.Context()
        self._socket = socket = self._context.socket(zmq.ROUTER)
        socket.ipv6 = parse_address(address, "tcp").is_ipv6
        socket.router_mandatory = True
        socket.maxmsgsize = MAX_PART_BYTES
        socket.rcvhwm = 8
        socket.linger = _LAST_WORDS_MS
        socket.handshake_ivl = _HANDSHAKE_MS
        # A robot that drops out of radio range closes nothing, and its connection would be kept for ever.
        socket.tcp_keepalive = 1
        socket.tcp_keepalive_idle = _IDLE_S
        self._doorkeeper: asyncio.Task[None] | None = None
        if keyring:
            socket.curve_secretkey, socket.curve_server = keyring.secret_key, True
            socket.zap_domain = b"pilotage"
            door = self._context.socket(zmq.REP)
            door.linger = 0
            door.bind("inproc://zeromq.zap.01")
            self._doorkeeper = asyncio.create_task(_keep_door(door, keyring))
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
            routing_id, *parts = await self._socket.recv_multipart(copy=False)
            key = str(parts[0].get("User-Id")) if self.keyring else None
            yield Peer(routing_id.bytes, key), [part.bytes for part in parts]
            await asyncio.sleep(0)  # A message that is already waiting would not let the other tasks run.

    def send(self, peer: Peer, message: FromService) -> bool:
        """Never waits. False if the connection has closed, or its far end has long stopped reading."""
        sending = self._socket.send_multipart([peer.routing_id, encode(message)], zmq.DONTWAIT)
        return asyncio.ensure_future(sending).exception() is None

    def close(self) -> None:
        """Waits a moment for what has been sent to leave."""
        if self._doorkeeper:
            self._doorkeeper.cancel()
        self._context.destroy()


async def _keep_door(door: zmq.asyncio.Socket, keyring: Keyring) -> None:
    """Answers ZeroMQ's question about each handshake, by its authentication protocol (RFC 27)."""
    strangers = Throttle()
    while True:
        version, request_id, _, address, _, _, key = await door.recv_multipart()
        try:
            fault = None if keyring.name_of(key.hex()) else "it is not paired"
        except PilotageError as error:
            fault = str(error)
        if fault is None:
            verdict = [b"200", b"OK", key.hex().encode()]
        else:
            verdict = [b"400", b"not paired", b""]
            strangers.log(f"refused a key from {address.decode()}: {fault}")
        await door.send_multipart([version, request_id, *verdict, b""])
