"""Turns a camera's frames into the small, undistorted images that tracking and mapping work on."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from pilotage.frame import Frame
from pilotage.geometry import Floats
from pilotage.jit import f32, kernel
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.pyramid import Pyramid, bin_depth, build_pyramid
from pilotage.mapping.texture import texture_of
from pilotage_protocol.hardware import Camera, ColourLens, Lens

Bytes = NDArray[np.uint8]

_DETAIL_PIXELS = 320 * 240
_WORKING_PIXELS = 160 * 120


@dataclass(frozen=True)
class Detail:
    """A frame at about 320x240, for obstacles and features. Depth is picked, never averaged."""

    pinhole: Pinhole
    depth_m: Floats
    colour: Bytes | None
    """RGB, registered to the depth."""


@dataclass(frozen=True)
class View:
    detail: Detail
    levels: Pyramid
    """From about 160x120 down."""
    colour: Bytes | None
    """RGB, at the size of the finest level."""

    def without(self, mask: Bytes) -> "View":
        """With no surface in the levels where the mask, of any size, is set. The detail stays whole."""
        if not mask.any():
            return self
        levels = []
        for level in self.levels:
            hidden = cv2.resize(mask, level.depth_m.shape[::-1], interpolation=cv2.INTER_NEAREST)
            levels.append(level._replace(depth_m=level.depth_m * (hidden == 0)))
        return View(self.detail, tuple(levels), self.colour)


class Viewer:
    """Holds what one camera's calibration lets us work out in advance."""

    def __init__(self, camera: Camera) -> None:
        self._depth_scale_m = f32(camera.depth_scale_m)
        self._depth = _Resampling(camera)
        self._colour = _Resampling(camera.colour) if camera.colour else self._depth
        self._parallax = _Parallax(self._depth, self._colour, camera.colour) if camera.colour else None
        self._binning = 2 if math.prod(self._depth.size) > 2 * _WORKING_PIXELS else 1

    def view(self, frame: Frame) -> View:
        pinhole = self._depth.pinhole
        depth_m = _to_metres(self._depth.pick(frame.depth), self._depth_scale_m)
        working_m = bin_depth(depth_m, self._binning)
        if frame.colour is None:
            colour, working_colour, texture = None, None, np.zeros_like(working_m)
        else:
            colour, coloured = self._register(self._colour.average(frame.colour), depth_m)
            working_colour = _shrink(colour, self._binning)
            texture = texture_of(working_colour, working_m)
            if coloured is not None:
                texture *= cv2.erode(_shrink(coloured, self._binning), np.ones((5, 5), np.uint8)) == 255
        levels = build_pyramid(pinhole.binned(self._binning), working_m, texture)
        return View(Detail(pinhole, depth_m, colour), levels, working_colour)

    def _register(self, colour: Bytes, depth_m: Floats) -> tuple[Bytes, Bytes | None]:
        """The colour of each depth pixel, and a mask of those that have one, unless all do."""
        coloured = self._colour.inside
        if self._parallax is None:
            return colour, coloured
        if coloured is None:
            coloured = np.full(colour.shape[:2], 255, np.uint8)
        places = self._parallax.places(depth_m)
        return (
            np.asarray(cv2.remap(colour, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)),
            np.asarray(cv2.remap(coloured, *places, cv2.INTER_NEAREST)),
        )


class _Resampling:
    """From a real lens to a pinhole of about 320x240 pixels."""

    def __init__(self, lens: Lens) -> None:
        self._stride = max(1, round(math.sqrt(lens.width * lens.height / _DETAIL_PIXELS)))
        self.size = lens.width // self._stride, lens.height // self._stride
        full = Pinhole(lens.fx, lens.fy, lens.cx, lens.cy)
        self.pinhole = full.decimated(self._stride, self._stride // 2)
        self.inside: Bytes | None = None
        if any(lens.distortion):
            distortion = np.pad(lens.distortion, (0, 8 - len(lens.distortion)))
            self._picked, self._averaged = (
                cv2.initUndistortRectifyMap(
                    source.matrix(), distortion, np.eye(3), self.pinhole.matrix(), self.size, cv2.CV_32FC1
                )
                for source in (full, full.binned(self._stride))
            )
            everywhere = np.full(self.size[::-1], 255, np.uint8)
            self.inside = np.asarray(cv2.remap(everywhere, *self._averaged, cv2.INTER_NEAREST))

    def pick(self, depth: NDArray[np.uint16]) -> NDArray[np.uint16]:
        if self.inside is not None:
            return np.asarray(cv2.remap(depth, *self._picked, cv2.INTER_NEAREST))
        (width, height), first = self.size, self._stride // 2
        return depth[first :: self._stride, first :: self._stride][:height, :width].copy()

    def average(self, colour: Bytes) -> Bytes:
        colour = _shrink(colour, self._stride)
        if self.inside is None:
            return colour
        return np.asarray(
            cv2.remap(colour, *self._averaged, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )


class _Parallax:
    """Where the pixels of the depth camera fall in a separate colour camera."""

    def __init__(self, depth: _Resampling, colour: _Resampling, lens: ColourLens) -> None:
        rotation = Rotation.from_rotvec(lens.rotation_rad).as_matrix()
        homography = colour.pinhole.matrix() @ rotation @ np.linalg.inv(depth.pinhole.matrix())
        rows, columns = np.indices(depth.size[::-1])
        self._per_m = np.tensordot(homography, [columns, rows, np.ones_like(rows)], 1).astype(np.float32)
        self._offset = (colour.pinhole.matrix() @ lens.translation_m).astype(np.float32).reshape(3, 1, 1)

    def places(self, depth_m: Floats) -> tuple[Floats, Floats]:
        """Columns and rows. A pixel without depth is taken to be at a middling distance."""
        x, y, z = self._per_m * np.where(depth_m > 0, depth_m, np.float32(2)) + self._offset
        z = np.maximum(z, np.float32(1e-6))
        return x / z, y / z


def _shrink(image: Bytes, factor: int) -> Bytes:
    height, width = image.shape[0] // factor, image.shape[1] // factor
    whole_bins = image[: height * factor, : width * factor]
    return np.asarray(cv2.resize(whole_bins, (width, height), interpolation=cv2.INTER_AREA))


@kernel
def _to_metres(depth: NDArray[np.uint16], scale_m: float) -> Floats:
    depth_m = np.empty(depth.shape, np.float32)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            reading = depth[row, column]
            depth_m[row, column] = f32(reading) * scale_m if reading != 65535 else f32(0)
    return depth_m
