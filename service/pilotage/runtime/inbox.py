"""Where a robot's newest frame waits, still encoded, until the filter is free."""

from dataclasses import dataclass

from pilotage.frame import Frame
from pilotage_protocol.hardware import Camera
from pilotage_protocol.images import decode_colour, decode_depth
from pilotage_protocol.messages import NO_EXTERNAL_POSE, FrameHeader
from pilotage_protocol.wire import ProtocolError


@dataclass(frozen=True)
class EncodedFrame:
    header: FrameHeader
    depth: bytes
    colour: bytes
    received_s: float

    def decode(self, camera: Camera) -> Frame:
        if not self.depth:
            raise ProtocolError("the frame has no depth image")
        if self.header.pose is not None:
            raise ProtocolError(NO_EXTERNAL_POSE)
        depth = decode_depth(self.depth, camera)
        colour = decode_colour(self.colour, camera.colour_lens) if self.colour else None
        return Frame(self.header, depth, colour, self.received_s, (self.depth, self.colour))


class Inbox:
    def __init__(self) -> None:
        self._waiting: EncodedFrame | None = None
        self._last: FrameHeader | None = None
        self.dropped = 0
        """Frames that the robot gave its SDK and the filter never saw, wherever they were lost."""

    def offer(self, frame: EncodedFrame) -> None:
        """Raises `ProtocolError` for a frame from a stuck camera."""
        header, last = frame.header, self._last
        self._last = header
        if last:
            self.dropped += max(header.sequence - last.sequence - 1, 0)
            if header.frame_number is not None and header.frame_number == last.frame_number:
                self.dropped += 1
                raise ProtocolError("the frame_number repeats: is the camera stuck?")
        self.dropped += self._waiting is not None
        self._waiting = frame

    def take(self) -> EncodedFrame | None:
        frame, self._waiting = self._waiting, None
        return frame
