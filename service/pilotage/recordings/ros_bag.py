"""The messages of a ROS 1 or ROS 2 bag, without ROS."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from pilotage_protocol.errors import PilotageError


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: dict[str, int] = {}
        """Of the topics that have messages."""
        self.firsts: dict[str, Any] = {}
        """The first message of each image and calibration topic."""
        self.transforms: list[Any] = []
        """The static ones. Older drivers repeat theirs on /tf, so its first second is here too."""
        with self._reader() as reader:
            for topic, info in reader.topics.items():
                if not info.msgcount:
                    continue
                self.counts[topic] = info.msgcount
                kind = (info.msgtype or "").rpartition("/")[2]
                if (info.msgtype or "").startswith("sensor_msgs/") and kind.endswith(("Image", "CameraInfo")):
                    with closing(self._messages(reader, topic)) as messages:
                        self.firsts[topic] = next(messages)[1]
                elif kind in ("TFMessage", "tfMessage"):
                    self._read_transforms(reader, topic)

    def messages(self, topic: str) -> Generator[tuple[int, Any]]:
        """With the time of capture in nanoseconds, or that of recording where a driver gave none."""
        with self._reader() as reader, closing(self._messages(reader, topic)) as messages:
            for recorded_ns, message in messages:
                yield message.header.stamp.sec * 10**9 + message.header.stamp.nanosec or recorded_ns, message

    def _read_transforms(self, reader: AnyReader, topic: str) -> None:
        first_ns = None
        with closing(self._messages(reader, topic)) as messages:
            for recorded_ns, message in messages:
                first_ns = recorded_ns if first_ns is None else first_ns
                if not topic.endswith("static") and recorded_ns > first_ns + 10**9:
                    return
                self.transforms += message.transforms

    @staticmethod
    def _messages(reader: AnyReader, topic: str) -> Generator[tuple[int, Any]]:
        for connection, recorded_ns, data in reader.messages(reader.topics[topic].connections):
            yield recorded_ns, reader.deserialize(data, connection.msgtype)

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        try:
            # Bags from before ROS 2 Iron do not define their messages.
            with AnyReader([self.path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
                yield reader
        except Exception as error:  # The storage formats and their codecs share no kind of error.
            cause = " ".join(str(error).split())[:200] or "it is damaged"
            raise PilotageError(f"cannot read {self.path} as a ROS bag: {cause}") from error
