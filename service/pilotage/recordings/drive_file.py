"""The MCAP file of a service's drives. Every later release must read what this one writes.

Each robot's journal is JSON, in order. A frame's images come just before its entry.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import pydantic_core
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import Message as Protobuf
from google.protobuf.wrappers_pb2 import BytesValue
from mcap.records import Channel, Message, Metadata
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, Writer

from pilotage.frame import Frame
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Camera
from pilotage_protocol.images import decode_colour, decode_depth
from pilotage_protocol.messages import FrameHeader

FORMAT_VERSION = 1
JOURNAL, DEPTH, COLOUR = "journal", "journal/depth", "colour"
"""The topics, under `/ROBOT/`, that are read back. The others are for viewers."""
_METADATA = "pilotage"
_MAX_RECORD_BYTES = 2**30


class DriveWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._mcap = Writer(file)
        self._mcap.start()
        self._mcap.add_metadata(_METADATA, {"format": str(FORMAT_VERSION), "release": version("pilotage")})
        self._channels: dict[str, int] = {}
        self.flush: Callable[[], None] = self._mcap.flush
        self.finish: Callable[[], None] = self._mcap.finish

    def write(self, robot: str, topic: str, time_s: float, message: Protobuf | Mapping[str, object]) -> None:
        """A mapping is written as JSON."""
        topic, time_ns = f"/{robot}/{topic}", round(time_s * 1e9)
        if topic not in self._channels:
            self._channels[topic] = self._open_channel(topic, message)
        data = (
            message.SerializeToString() if isinstance(message, Protobuf) else pydantic_core.to_json(message)
        )
        self._mcap.add_message(self._channels[topic], time_ns, data, time_ns)

    def _open_channel(self, topic: str, first: Protobuf | Mapping[str, object]) -> int:
        if isinstance(first, Protobuf):
            files = FileDescriptorSet()
            for file in _with_dependencies(first.DESCRIPTOR.file):
                file.CopyToProto(files.file.add())
            name, encodings, schema = first.DESCRIPTOR.full_name, ("protobuf",) * 2, files.SerializeToString()
        else:
            # Viewers offer for plotting only what the schema lists.
            numbers = {name: {"type": "number"} for name, value in first.items() if isinstance(value, float)}
            name, encodings = f"pilotage.{topic.rpartition('/')[2]}", ("json", "jsonschema")
            schema = pydantic_core.to_json({"type": "object", "properties": numbers})
        schema_id = self._mcap.register_schema(name, encodings[1], schema)
        return self._mcap.register_channel(topic, encodings[0], schema_id)


def _with_dependencies(file: Any) -> dict[Any, None]:
    """Each once, after those that it imports."""
    return {needed: None for used in file.dependencies for needed in _with_dependencies(used)} | {file: None}


@dataclass(frozen=True)
class Record:
    """One entry of a robot's journal."""

    robot: str
    fields: dict[str, Any]
    """`type` names the entry."""
    images: dict[str, bytes]

    def frame(self, camera: Camera) -> Frame:
        depth, colour = decode_depth(BytesValue.FromString(self.images[DEPTH]).value, camera), None
        if COLOUR in self.images:
            picture = CompressedImage.FromString(self.images[COLOUR])
            if picture.format == "jpeg":
                colour = decode_colour(picture.data, camera.colour_lens)
            else:
                pixels = cv2.imdecode(np.frombuffer(picture.data, np.uint8), cv2.IMREAD_COLOR)
                colour = np.asarray(pixels)[..., ::-1].copy()
        return Frame(
            FrameHeader.model_validate(self.fields["header"]), depth, colour, self.fields["received_s"]
        )


class DriveFile:
    """Iterating gives the journals of all robots, as far as the file is whole. It needs no index."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if (made_by := _read_metadata(path)) is None:
            raise PilotageError(f"{path} was not made by 'pilotage serve --record'")
        if made_by.get("format") != str(FORMAT_VERSION):
            raise PilotageError(f"{path} is in the format of a later release; upgrade Pilotage to read it")

    @staticmethod
    def is_one(path: Path) -> bool:
        return path.is_file() and _read_metadata(path) is not None

    @functools.cached_property
    def complete(self) -> bool:
        """False if a crash or a full disk cut it short."""
        with self.path.open("rb") as file:
            file.seek(-len(MCAP0_MAGIC), 2)
            return file.read() == MCAP0_MAGIC

    def __iter__(self) -> Iterator[Record]:
        topics: dict[int, list[str]] = {}
        images: dict[str, dict[str, bytes]] = defaultdict(dict)
        try:
            for part in _parts(self.path):
                if isinstance(part, Channel):
                    topics[part.id] = part.topic.split("/", 2)[1:]
                elif isinstance(part, Message):
                    robot, topic = topics[part.channel_id]
                    if topic in (DEPTH, COLOUR):
                        images[robot][topic] = part.data
                    elif topic == JOURNAL:
                        yield Record(robot, json.loads(part.data), images.pop(robot, {}))
        except OSError:
            raise
        except Exception as error:  # The reader and its codecs share no kind of error.
            if self.complete:
                raise PilotageError(f"{self.path} is damaged: {str(error) or 'it ends early'}") from error


def _parts(path: Path) -> Iterator[object]:
    with path.open("rb") as file:
        yield from StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES).records


def _read_metadata(path: Path) -> dict[str, str] | None:
    try:
        for part in _parts(path):
            if isinstance(part, Metadata) and part.name == _METADATA:
                return part.metadata
            if isinstance(part, Message):
                return None
    except OSError as error:
        raise PilotageError(f"cannot read the recording {path}: {error.strerror}") from error
    except Exception:
        return None
    return None
