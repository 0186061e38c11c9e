"""`pilotage pair` and `pilotage token`: who may use a service that listens beyond loopback."""

import argparse
import re
import socket
import sys
from typing import TYPE_CHECKING

from pilotage.cli import remote
from pilotage.cli.console import Subparsers, show
from pilotage_protocol.errors import PilotageError

if TYPE_CHECKING:
    from pilotage_client.client import Client


def register(subparsers: Subparsers) -> None:
    summary = "print the string that lets a robot join the running service"
    parser = remote.add_command(subparsers, "pair", summary, _pair, chooses_robot=False)
    parser.add_argument("name", metavar="NAME", help="the robot's; its earlier key stops working")
    parser.add_argument("--address", metavar="HOST[:PORT]", help="where the robot will find the service")
    parser.add_argument("--revoke", action="store_true", help="take the robot's key away instead")

    parser = subparsers.add_parser("token", help="print the HTTP token of the service on this machine")
    parser.add_argument("--read-only", action="store_true", help="the one for monitoring")
    remote.add_data_option(parser)
    parser.set_defaults(run=_print_token)


def _pair(client: "Client", options: argparse.Namespace) -> None:
    import zmq
    from zmq.utils import z85

    from pilotage_protocol.pairing import Pairing
    from pilotage_protocol.schemas import PairingRequest

    public_key, secret_key = map(z85.decode, zmq.curve_keypair())
    request = PairingRequest(name=options.name, public_key=public_key.hex())
    if options.revoke:
        client.revoke(request.name)
        show({"revoked": request.name}, options.json)
        return
    host, port = _host_and_port(options.address) if options.address else (None, None)
    answer = client.pair(request)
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
