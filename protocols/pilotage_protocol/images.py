"""The image parts of a frame. Each call has its own codec state and releases the GIL."""

from typing import TypeVar

import numpy as np
import simplejpeg
import zstandard
from numpy.typing import NDArray

from pilotage_protocol.hardware import Lens
from pilotage_protocol.wire import ProtocolError

JPEG_QUALITY = 90
_DEPTH_PIXEL = np.dtype("<u2")
_SIZE_NOT_STATED = -1
_LEAST_PIXELS = 160 * 90
_Pixel = TypeVar("_Pixel", np.uint8, np.uint16)


def shrinks_for(lens: Lens) -> list[int]:
    """The factors by which its images may be smaller on the wire. Tracking needs about 160x120 pixels."""
    width, height = lens.width, lens.height
    return [
        1,
        *(n for n in (2, 4, 8) if width % n == height % n == 0 and width * height >= n**2 * _LEAST_PIXELS),
    ]


def encode_depth(depth: NDArray[np.uint16]) -> bytes:
    pixels = np.ascontiguousarray(depth, _DEPTH_PIXEL)
    return zstandard.ZstdCompressor(level=1).compress(pixels.data)


def decode_depth(data: bytes, lens: Lens) -> NDArray[np.uint16]:
    """Read-only, of the lens's (height, width), in the camera's depth units."""
    expected = lens.width * lens.height * _DEPTH_PIXEL.itemsize
    try:
        size = zstandard.frame_content_size(data)
        if size == _SIZE_NOT_STATED:
            raise ProtocolError("the depth image's zstd frame must state its content size")
        shrink = next((factor for factor in shrinks_for(lens) if size * factor**2 == expected), None)
        if shrink is None:
            raise ProtocolError(
                f"the depth image holds {size} bytes; {lens.width}x{lens.height} pixels need {expected}"
            )
        pixels = zstandard.ZstdDecompressor().decompress(data, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise ProtocolError(f"the depth image is not one zstd frame: {error}") from None
    depth = _enlarged(np.frombuffer(pixels, _DEPTH_PIXEL).reshape(-1, lens.width // shrink), shrink)
    depth.flags.writeable = False
    return depth


def encode_colour(rgb: NDArray[np.uint8]) -> bytes:
    jpeg: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), JPEG_QUALITY, colorsubsampling="420")
    return jpeg


def decode_colour(data: bytes, lens: Lens) -> NDArray[np.uint8]:
    """RGB of shape (height, width, 3). `lens` is the colour lens, where the camera has one."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data)
        if (width, height) not in [(lens.width // n, lens.height // n) for n in shrinks_for(lens)]:
            raise ProtocolError(f"the colour image is {width}x{height}, not {lens.width}x{lens.height}")
        rgb: NDArray[np.uint8] = simplejpeg.decode_jpeg(data, fastupsample=True)
    except (ValueError, KeyError, IndexError) as error:
        raise ProtocolError(f"the colour image is not a JPEG: {error}") from None
    return _enlarged(rgb, lens.width // width)


def _enlarged(image: NDArray[_Pixel], factor: int) -> NDArray[_Pixel]:
    return image if factor == 1 else image.repeat(factor, axis=1).repeat(factor, axis=0)
