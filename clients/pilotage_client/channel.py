"""A ZeroMQ DEALER socket set up for control: it never blocks, and holds nothing for an absent service."""

import itertools
import socket
from collections.abc import Sequence
from contextlib import suppress

import zmq
from zmq.utils import z85
from zmq.utils.monitor import parse_monitor_message

from pilotage_client.errors import RobotError
from pilotage_protocol.pairing import Pairing, looks_like_pairing
from pilotage_protocol.wire import MAX_HEADER_BYTES

GOODBYE_MS = 200
QUEUE_MESSAGES = 64
_FAILURES = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)


def refuse_misplaced_pairing(*texts: object) -> None:
    if any(map(looks_like_pairing, texts)):
        raise RobotError("a pairing is no address or name: pass it as pairing= (in a shell, --pairing)")


class Channel:
    """Used by one thread at a time, but for `interrupt`."""

    def __init__(self, address: str, pairing: Pairing | None = None) -> None:
        refuse_misplaced_pairing(address)
        self.address, self._pairing = address, pairing
        self._context, self._sockets = zmq.Context(), itertools.count()
        try:
            self._dealer = self._connect()
        except zmq.ZMQError as error:
            self._context.destroy(linger=0)
            cause = zmq.strerror(error.errno or 0)
            raise RobotError(
                f"cannot use {address!r} ({cause}); write it like tcp://127.0.0.1:5555"
            ) from None
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)

    def send(self, parts: Sequence[bytes]) -> bool:
        """False if there is no connection, or no room on it."""
        try:
            self._dealer.send_multipart(parts, zmq.NOBLOCK, copy=False)
        except zmq.Again:
            return False
        return True

    def receive(self, timeout_s: float) -> list[bytes]:
        """The headers that have arrived, waiting for one until the time-out or an `interrupt`."""
        readable, _, _ = zmq.select([self._dealer, self._bell], [], [], timeout_s)
        if self._bell.fileno() in readable:
            self._bell.recv(4096)
        headers: list[bytes] = []
        with suppress(zmq.Again):
            while len(headers) < QUEUE_MESSAGES:
                headers.append(self._dealer.recv_multipart(zmq.NOBLOCK)[0])
        return headers

    def explain_silence(self) -> str:
        """What the handshakes since the last `reconnect` tell of why nothing is heard."""
        if not self._handshakes.poll(0):
            return "no answer"
        if (
            parse_monitor_message(self._handshakes.recv_multipart())["event"]
            == zmq.EVENT_HANDSHAKE_FAILED_AUTH
        ):
            return "the service refuses this robot's key, which has been revoked or replaced"
        if self._pairing:
            return "no handshake: is the service running, and is the pairing from this service?"
        return "no handshake: the service is away, or is secure and needs the string from `pilotage pair`"

    def interrupt(self) -> None:
        with suppress(OSError):  # already ringing, or closed
            self._ringer.send(b"\0")

    def reconnect(self) -> None:
        """Discards whatever is still on its way, in both directions."""
        self._dealer.disable_monitor()
        self._handshakes.close(linger=0)
        self._dealer.close(linger=0)
        self._dealer = self._connect()

    def close(self) -> None:
        self._dealer.disable_monitor()
        self._context.destroy(linger=GOODBYE_MS)
        self._ringer.close()
        self._bell.close()

    def _connect(self) -> zmq.Socket[bytes]:
        dealer: zmq.Socket[bytes] = self._context.socket(zmq.DEALER)
        dealer.linger = 0
        dealer.immediate = True
        dealer.hwm = QUEUE_MESSAGES
        dealer.maxmsgsize = MAX_HEADER_BYTES
        dealer.ipv6 = "[" in self.address  # if always on, "localhost" would miss a service on 127.0.0.1
        if self._pairing:
            dealer.curve_serverkey = self._pairing.service_key
            dealer.curve_secretkey = secret_key = z85.encode(self._pairing.secret_key)
            dealer.curve_publickey = zmq.curve_public(secret_key)
        self._handshakes = dealer.get_monitor_socket(_FAILURES, f"inproc://handshakes-{next(self._sockets)}")
        try:
            dealer.connect(self.address)
        except zmq.ZMQError:
            dealer.close()
            raise
        return dealer
