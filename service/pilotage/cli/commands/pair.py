"""`pilotage pair` and `pilotage token`: who may use a service that listens beyond loopback."""

import argparse
import os
import re
import socket
import sys
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers, show
from pilotage_protocol.errors import PilotageError

if TYPE_CHECKING:
    from pilotage_client.client import Client
    from pilotage_protocol.schemas import PairingAnswer, PairingRequest

_EVERY_INTERFACE = "tcp://0.0.0.0:5555"


def register(subparsers: Subparsers) -> None:
    summary = "print the string that lets a robot join the service"
    parser = remote.add_command(subparsers, "pair", summary, _pair, chooses_robot=False)
    parser.add_argument("name", metavar="NAME", help="the robot's; its earlier key stops working")
    parser.add_argument("--address", metavar="HOST[:PORT]", help="where the robot will find the service")
    parser.add_argument("--revoke", action="store_true", help="take the robot's key away instead")

    parser = subparsers.add_parser("token", help="print the HTTP token of the service on this machine")
    parser.add_argument("--read-only", action="store_true", help="the one for monitoring")
    remote.add_data_option(parser)
    parser.set_defaults(run=_print_token)


class _KeysFolder:
    """Pairs and revokes in place of a secure service, for the one that will start on this machine."""

    def __init__(self, options: argparse.Namespace) -> None:
        from pilotage.runtime.keys import Keyring, keys_folder

        self._keyring = Keyring(keys_folder(options.data))
        print(f"No secure service is at {options.url}, so using {self._keyring.folder}.", file=sys.stderr)

    def pair(self, request: "PairingRequest") -> "PairingAnswer":
        from pilotage.runtime.stream import public_key_of
        from pilotage_protocol.schemas import PairingAnswer

        address = os.environ.get("PILOTAGE_STREAM") or _EVERY_INTERFACE
        self._keyring.bind(request.name, request.public_key)
        print(f"Start it with --stream {address}, and the same --data if any.", file=sys.stderr)
        return PairingAnswer(address=address, service_key=public_key_of(self._keyring))

    def revoke(self, name: str) -> None:
        if name not in self._keyring.robot_keys():
            raise PilotageError(f"no robot named {name!r} is paired")
        self._keyring.bind(name, None)


def _lacks_secure_service(text: str) -> bool:
    """Whether the URL is on loopback, and either nothing listens there or it asks for no token."""
    import httpx

    from pilotage.runtime.addresses import is_loopback
    from pilotage_client.calls import TIMEOUT_S, connection_settings, reaching

    url = remote.parse_url(text)
    if not is_loopback(url.host):
        return False
    try:
        socket.create_connection((url.host, remote.port_of(url)), TIMEOUT_S).close()
    except OSError as error:
        return not isinstance(error, TimeoutError)
    with reaching(url), httpx.Client(**connection_settings(text, None)) as stranger:
        return stranger.get("/v1/pairings").status_code == httpx.codes.NOT_FOUND


def _pair(client: "Client", options: argparse.Namespace) -> None:
    import zmq
    from zmq.utils import z85

    from pilotage_protocol.pairing import Pairing
    from pilotage_protocol.schemas import PairingRequest

    public_key, secret_key = map(z85.decode, zmq.curve_keypair())
    request = PairingRequest(name=options.name, public_key=public_key.hex())
    registry = _KeysFolder(options) if _lacks_secure_service(options.url) else client
    if options.revoke:
        registry.revoke(request.name)
        show({"revoked": request.name}, options.json)
        return
    host, port = _host_and_port(options.address) if options.address else (None, None)
    answer = registry.pair(request)
    bound_host, bound_port = _host_and_port(answer.address)
    address = f"tcp://{host or _reachable(bound_host, options.url)}:{port or bound_port}"
    text = Pairing(request.name, address, bytes.fromhex(answer.service_key), secret_key).text()
    if options.json:
        show({"name": request.name, "address": address, "pairing": text}, as_json=True)
    else:
        print(text)
    print(f"Keep it secret. The robot will look for {address}; --address changes that.", file=sys.stderr)


def _host_and_port(text: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"(?:tcp://)?(\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9_.-]+)(?::([0-9]{1,5}))?/?", text.strip())
    if not match or not 0 < int(match[2] or 1) < 2**16:
        raise PilotageError(f"{text[:80]!r} is not an address like laptop.local or 192.168.1.20:5555")
    return match[1], match[2]


def _reachable(bound_host: str, url: str) -> str:
    """A service that listens on every interface does not know which one a robot can reach."""
    from pilotage.runtime.addresses import is_loopback

    if bound_host not in ("0.0.0.0", "[::]"):
        return bound_host
    host = remote.parse_url(url).host
    if is_loopback(host) or host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def _print_token(options: argparse.Namespace) -> None:
    from pilotage.runtime.keys import keys_folder, read_token, token_file

    file = token_file(keys_folder(options.data), options.read_only)
    if not file.exists():
        raise PilotageError(
            f"there is no {file}; a service makes it on first listening beyond loopback. Is --data the same?"
        )
    print(read_token(file))
