"""Pixels from ROS's Image and CompressedImage messages."""

import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage_protocol.hardware import MAX_IMAGE_SIDE

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_COLOUR_TYPES = {
    # Channels, and the conversion. OpenCV names a Bayer pattern by its second row and column.
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8UC1": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
_DEPTH_HEADER = struct.Struct("<4xff")


def decode_image(message: Any) -> NDArray[Any]:
    """Colour as (height, width, 3) RGB; depth as (height, width) uint16 or float32. Raises `ValueError`."""
    if not hasattr(message, "format"):
        return _raw(message)
    encoding = message.format.partition(";")[0].strip()
    if "compressedDepth" in message.format:
        return _compressed_depth(message.data, encoding, "rvl" in message.format)
    image = _decompress(message.data)
    if image.dtype == np.uint16 and image.ndim == 2:
        return image
    if encoding in _DEPTH_TYPES or image.dtype != np.uint8:
        raise ValueError(f"{message.format[:60]!r} is neither 16-bit depth nor 8-bit colour")
    mosaic = encoding.startswith("bayer") and encoding in _COLOUR_TYPES
    grey = encoding if mosaic else "mono8"
    return _to_rgb(image, grey if image.ndim == 2 else "bgr8" if image.shape[2] == 3 else "bgra8")


def _raw(message: Any) -> NDArray[Any]:
    encoding = message.encoding
    if encoding not in _DEPTH_TYPES | _COLOUR_TYPES:
        raise ValueError(f"the encoding {encoding[:40]!r} is not supported")
    if not 0 < message.height * message.step <= len(message.data):
        raise ValueError("the image is empty or cut short")
    rows = message.data[: message.height * message.step].reshape(message.height, message.step)
    if encoding in _DEPTH_TYPES:
        pixel = np.dtype((">" if message.is_bigendian else "<") + _DEPTH_TYPES[encoding])
        return np.asarray(
            rows[:, : message.width * pixel.itemsize].view(pixel).astype(pixel.newbyteorder("="))
        )
    channels = _COLOUR_TYPES[encoding][0]
    return _to_rgb(rows[:, : message.width * channels].reshape(-1, message.width, channels), encoding)


def _to_rgb(image: NDArray[Any], encoding: str) -> NDArray[Any]:
    conversion = _COLOUR_TYPES[encoding][1]
    try:
        return image.copy() if conversion is None else cv2.cvtColor(image, conversion)
    except cv2.error as error:
        raise ValueError(f"the image's size does not suit {encoding}") from error


def _decompress(data: NDArray[np.uint8]) -> NDArray[Any]:
    image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    if image is None:
        raise ValueError("the image is damaged, or neither JPEG nor PNG")
    return image


def _compressed_depth(data: NDArray[np.uint8], encoding: str, rvl: bool) -> NDArray[Any]:
    body = data[_DEPTH_HEADER.size :]
    image = _run_lengths(body) if rvl else _decompress(body)
    if image.dtype != np.uint16 or image.ndim != 2:
        raise ValueError("the depth image must have one 16-bit channel")
    if encoding != "32FC1":
        return image
    gain, offset = _DEPTH_HEADER.unpack_from(data.data)  # Metres are stored as quantised inverse depth.
    metres = np.zeros(image.shape, np.float32)
    return np.asarray(np.divide(gain, image - np.float32(offset), out=metres, where=image > 0))


def _run_lengths(data: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """RVL (A. Wilson, 2017): a count of zeros, a count of readings and their differences, over and over."""
    if len(data) < 12 or len(data) % 4:
        raise ValueError("the RVL image is cut short")
    words = data.view("<u4")
    width, height = words[:2].tolist()
    if max(width, height) > MAX_IMAGE_SIDE:
        raise ValueError(f"the image is {width}x{height}; the limit is {MAX_IMAGE_SIDE} a side")
    # A number is three bits to a nibble, lowest first; a nibble's top bit says that more follow.
    nibbles = (words[2:, None] >> np.arange(28, -1, -4) & 15).ravel()
    starts = np.flatnonzero(np.r_[True, nibbles[:-1] < 8])
    places = np.arange(len(nibbles)) - np.repeat(starts, np.diff(starts, append=len(nibbles)))
    numbers = np.add.reduceat((nibbles & 7) << 3 * np.minimum(places, 10), starts)
    seen, is_difference = np.zeros(width * height, np.bool_), np.zeros(len(numbers), np.bool_)
    pixel = at = 0
    while pixel < len(seen) and at + 2 <= len(numbers):
        zeros, readings = numbers[at : at + 2].tolist()
        seen[pixel + zeros : pixel + zeros + readings] = is_difference[at + 2 : at + 2 + readings] = True
        pixel, at = pixel + zeros + readings, at + 2 + readings
    if pixel != len(seen) or at > len(numbers):
        raise ValueError("the RVL image is damaged")
    zigzag, depth = numbers[is_difference], np.zeros(len(seen), np.uint16)
    depth[seen] = np.where(zigzag % 2, -(zigzag + 1) // 2, zigzag // 2).cumsum()
    return depth.reshape(height, width)
