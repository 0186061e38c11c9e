"""The image parts of a frame. Each call has its own codec state and releases the GIL."""

import numpy as np
import simplejpeg
import zstandard
from numpy.typing import NDArray

from pilotage_protocol.hardware import Lens
from pilotage_protocol.wire import ProtocolError

JPEG_QUALITY = 90
_DEPTH_PIXEL = np.dtype("<u2")
_SIZE_NOT_STATED = -1


def encode_depth(depth: NDArray[np.uint16]) -> bytes:
    pixels = np.ascontiguousarray(depth, _DEPTH_PIXEL)
    return zstandard.ZstdCompressor(level=1).compress(pixels.data)


def decode_depth(data: bytes, lens: Lens) -> NDArray[np.uint16]:
    """Read-only, of shape (height, width), in the camera's depth units."""
    expected = lens.width * lens.height * _DEPTH_PIXEL.itemsize
    try:
        size = zstandard.frame_content_size(data)
        if size == _SIZE_NOT_STATED:
            raise ProtocolError("the depth image's zstd frame must state its content size")
        if size != expected:
            raise ProtocolError(
                f"the depth image holds {size} bytes; {lens.width}x{lens.height} pixels need {expected}"
            )
        pixels = zstandard.ZstdDecompressor().decompress(data, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise ProtocolError(f"the depth image is not one zstd frame: {error}") from None
    return np.frombuffer(pixels, _DEPTH_PIXEL).reshape(lens.height, lens.width)


def encode_colour(rgb: NDArray[np.uint8]) -> bytes:
    jpeg: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), JPEG_QUALITY, colorsubsampling="420")
    return jpeg


def decode_colour(data: bytes, lens: Lens) -> NDArray[np.uint8]:
    """RGB of shape (height, width, 3). `lens` is the colour lens, where the camera has one."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data)
        if (width, height) != (lens.width, lens.height):
            raise ProtocolError(f"the colour image is {width}x{height}, not {lens.width}x{lens.height}")
        rgb: NDArray[np.uint8] = simplejpeg.decode_jpeg(data, fastupsample=True)
    except (ValueError, KeyError, IndexError) as error:
        raise ProtocolError(f"the colour image is not a JPEG: {error}") from None
    return rgb
