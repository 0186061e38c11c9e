"""A sheet of squared paper, drawn on in metres."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles

Colour = tuple[int, int, int]
"""RGB."""

_LONG_SIDE_PX = 1000
_LEAST_SIZE_PX = (720, 480)
_FINEST_PIXEL_M = 0.01
_MARGIN_PX = 60
_CAPTION_PX = 40
_INK: Colour = (71, 85, 105)
_PAPER: Colour = (255, 255, 255)
_SUBPIXEL_BITS = 4


class Sheet:
    def __init__(self, points: Doubles, colour: Colour) -> None:
        """Large enough for `points`, which are (n, 2) like all points here."""
        low, high = points.min(axis=0), points.max(axis=0)
        self.pixel_m: float = max(
            float((high - low).max()) / (_LONG_SIDE_PX - 2 * _MARGIN_PX), _FINEST_PIXEL_M
        )
        size_px = np.maximum(np.rint((high - low) / self.pixel_m) + 2 * _MARGIN_PX, _LEAST_SIZE_PX)
        self._low: Doubles = (low + high - size_px * self.pixel_m) / 2
        self._high: Doubles = self._low + size_px * self.pixel_m
        self._width, self._height = map(int, size_px)
        self.pixels = np.full((self._height + _CAPTION_PX, self._width, 3), colour, np.uint8)
        least_m = 60 * self.pixel_m
        decade_m = 10.0 ** math.floor(math.log10(least_m))
        self._square_m = next(n * decade_m for n in (1, 2, 5, 10) if n * decade_m >= least_m)

    def stipple(self, points: Doubles, size_m: float, colour: Colour) -> None:
        """A dot at each point. Neighbours merge into areas with smooth edges."""
        columns, rows = np.rint(self._to_pixels(points)).astype(int).T
        dots = np.zeros(self.pixels.shape[:2], np.uint8)
        dots[rows, columns] = 255
        size = math.ceil(size_m / self.pixel_m) | 1
        areas = cv2.dilate(dots, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
        cover = cv2.GaussianBlur(areas, (3, 3), 0).astype(np.float32) / 255
        paint = np.full_like(self.pixels, colour)
        cv2.blendLinear(paint, self.pixels, cover, 1 - cover, self.pixels)

    def line(self, points: Doubles, colour: Colour, width_px: int) -> None:
        cv2.polylines(
            self.pixels, [self._to_subpixels(points)], False, colour, width_px, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    def fill(self, outline: Doubles, colour: Colour) -> None:
        cv2.fillPoly(self.pixels, [self._to_subpixels(outline)], colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def rule(self) -> None:
        """Faint lines at round coordinates, each with its value."""
        for axis, name in enumerate("xy"):
            first, last = self._low[axis] / self._square_m, self._high[axis] / self._square_m
            for index in range(math.ceil(first + 0.3), math.floor(last - 0.3) + 1):
                value_m = index * self._square_m
                at = round(self._to_pixels(np.full((1, 2), value_m))[0, axis])
                strip = self.pixels[at] if axis else self.pixels[:, at]
                strip -= strip // 16
                self._write(f"{name} {value_m:.10g}", (4, at - 4) if axis else (at + 4, self._height - 6))

    def caption(self, key: Mapping[str, Colour]) -> None:
        """What the colours mean, and a scale bar."""
        self.pixels[self._height :] = _PAPER
        middle, left = self._height + _CAPTION_PX // 2, 14
        for name, colour in key.items():
            cv2.circle(self.pixels, (left + 6, middle), 7, _INK, cv2.FILLED, cv2.LINE_AA)
            cv2.circle(self.pixels, (left + 6, middle), 6, colour, cv2.FILLED, cv2.LINE_AA)
            left = self._write(name, (left + 19, middle + 5)) + 16
        right = self._width - 60
        cv2.rectangle(
            self.pixels,
            (right - round(self._square_m / self.pixel_m), middle - 1),
            (right, middle + 1),
            _INK,
            cv2.FILLED,
        )
        self._write(f"{self._square_m:g} m", (right + 8, middle + 5))

    def _write(self, text: str, corner: tuple[int, int]) -> int:
        """Returns the column at which the text ends."""
        font = cv2.FONT_HERSHEY_SIMPLEX, 0.42
        cv2.putText(self.pixels, text, corner, *font, _INK, 1, cv2.LINE_AA)
        return corner[0] + cv2.getTextSize(text, *font, 1)[0][0]

    def _to_pixels(self, points: Doubles) -> Doubles:
        offsets_m: Doubles = np.column_stack([points[:, 0] - self._low[0], self._high[1] - points[:, 1]])
        return offsets_m / self.pixel_m

    def _to_subpixels(self, points: Doubles) -> NDArray[np.int32]:
        return np.asarray(np.rint(self._to_pixels(points) * 2**_SUBPIXEL_BITS), np.int32)
