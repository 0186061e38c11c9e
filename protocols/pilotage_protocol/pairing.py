"""The one string that lets a robot join a service: its name, the address, and the keys."""

import re
import struct
import zlib
from dataclasses import dataclass, field

from pilotage_protocol.errors import PilotageError

_KEYS = struct.Struct(">32s32sI")
_FORM = re.compile(rf"pilotage:([^@]+)@([^/]+)/([0-9a-f]{{{2 * _KEYS.size}}})")
_TRACE = re.compile(r"pilotage:[^@]+@|[0-9a-f]{65}")


def looks_like_pairing(text: object) -> bool:
    """Even a damaged one, which no error may quote. Neither a name nor an address does."""
    return bool(_TRACE.search(str(text)))


@dataclass(frozen=True)
class Pairing:
    name: str
    address: str
    """Like tcp://HOST:PORT."""
    service_key: bytes
    """Public. Both keys are the 32 bytes of a Curve25519 key."""
    secret_key: bytes = field(repr=False)

    def text(self) -> str:
        keys = _KEYS.pack(self.service_key, self.secret_key, zlib.crc32(self.service_key + self.secret_key))
        return f"pilotage:{self.name}@{self.address.removeprefix('tcp://')}/{keys.hex()}"

    @staticmethod
    def parse(text: str) -> "Pairing":
        """Passes over the spaces and line breaks of a paste. An error never quotes the secret."""
        if match := _FORM.fullmatch(re.sub(r"[\s\ufeff]", "", text)):
            service_key, secret_key, checksum = _KEYS.unpack(bytes.fromhex(match[3]))
            if checksum == zlib.crc32(service_key + secret_key):
                return Pairing(match[1], f"tcp://{match[2]}", service_key, secret_key)
        raise PilotageError("the pairing is damaged or cut short; copy all that `pilotage pair NAME` prints")
