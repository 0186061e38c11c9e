"""Where the service listens."""

import ipaddress
import re
from typing import NamedTuple


class Address(NamedTuple):
    host: str
    """An IPv6 host is in brackets."""
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def is_ipv6(self) -> bool:
        return self.host.startswith("[")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def parse_address(text: str, scheme: str) -> Address:
    match = re.fullmatch(rf"(?:{scheme}://)?(\[[^\]]*\]|[^:/]*):([0-9]{{1,5}})/?", text.strip())
    if not match or int(match[2]) > 65535:
        raise ValueError(f"{text[:80]!r} is not an address like {scheme}://127.0.0.1:PORT")
    host = {"localhost": "127.0.0.1", "*": "0.0.0.0"}.get(match[1].lower(), match[1])
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        raise ValueError(f"{host[:80]!r} is no IP address; use 127.0.0.1, or 0.0.0.0 for all") from None
    return Address(host, int(match[2]))
