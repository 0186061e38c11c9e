"""Headers to bytes and back. Nothing that arrives is trusted."""

from typing import Annotated, Literal, TypeVar

import msgpack
from pydantic import Field, TypeAdapter, ValidationError

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.hardware import MAX_IMAGE_SIDE
from pilotage_protocol.messages import MAX_TEXT, FromRobot, FromService, Refusal, Stamp

VERSION = 1
MAX_HEADER_BYTES = 16 * 1024
MAX_PART_BYTES = 4 * MAX_IMAGE_SIDE**2

_Message = TypeVar("_Message")
_FROM_ROBOT: TypeAdapter[FromRobot] = TypeAdapter(Annotated[FromRobot, Field(discriminator="type")])
_FROM_SERVICE: TypeAdapter[FromService] = TypeAdapter(Annotated[FromService, Field(discriminator="type")])
_SEQUENCE: TypeAdapter[int] = TypeAdapter(Stamp)


class ProtocolError(PilotageError):
    """A message that breaks the protocol."""

    code: Literal["bad_message", "unsupported"] = "bad_message"
    sequence: int | None = None
    """Of a frame whose header was bad but for this, so that it can still be acknowledged."""

    def refusal(self) -> Refusal:
        return Refusal(code=self.code, reason=str(self)[:MAX_TEXT])


class UnsupportedError(ProtocolError):
    """Another version, or a bad hello: trying again cannot help."""

    code = "unsupported"


def encode(message: FromRobot | FromService) -> bytes:
    return msgpack.packb({"version": VERSION, **message.model_dump()})


def decode_from_robot(data: bytes) -> FromRobot:
    return _decode(data, _FROM_ROBOT)


def decode_from_service(data: bytes) -> FromService:
    return _decode(data, _FROM_SERVICE)


def _decode(data: bytes, adapter: TypeAdapter[_Message]) -> _Message:
    fields = _unpack(data)
    try:
        return adapter.validate_python(fields, strict=True)
    except ValidationError as invalid:
        kind = UnsupportedError if fields.get("type") == "hello" else ProtocolError
        error = kind(f"invalid header: {describe_invalid(invalid.errors())}")
        error.sequence = _salvage_sequence(fields)
        raise error from None


def _unpack(data: bytes) -> dict[str, object]:
    if len(data) > MAX_HEADER_BYTES:
        raise ProtocolError(f"the header has {len(data)} bytes; the limit is {MAX_HEADER_BYTES}")
    try:
        fields = msgpack.unpackb(data, use_list=False)
    except (ValueError, OverflowError) as error:
        raise ProtocolError(f"the header is not msgpack: {str(error) or type(error).__name__}") from None
    if not isinstance(fields, dict) or type(version := fields.pop("version", None)) is not int:
        raise ProtocolError("the header must be a msgpack map with a whole number under 'version'")
    if version != VERSION:
        raise UnsupportedError(f"protocol version {version} met version {VERSION}; upgrade the older side")
    return fields


def _salvage_sequence(fields: dict[str, object]) -> int | None:
    try:
        return _SEQUENCE.validate_python(fields.get("sequence"), strict=True)
    except ValidationError:
        return None
