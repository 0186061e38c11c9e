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
from pilotage.mapping.pinhole import Pinhole, project, transform, unproject
from pilotage.mapping.pyramid import Pyramid, bin_depth, build_pyramid
from pilotage_protocol.hardware import Camera, Lens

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


class Viewer:
    """Holds what one camera's calibration lets us work out in advance."""

    def __init__(self, camera: Camera) -> None:
        self._depth_scale_m = f32(camera.depth_scale_m)
        self._depth = _Resampling(camera)
        self._colour = _Resampling(camera.colour) if camera.colour else self._depth
        self._colour_from_depth = None
        if camera.colour:
            rotation = Rotation.from_rotvec(camera.colour.rotation_rad).as_matrix()
            self._colour_from_depth = np.c_[rotation, camera.colour.translation_m].astype(np.float32)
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
            texture = _texture(working_colour)
            if coloured is not None:
                texture *= cv2.erode(_shrink(coloured, self._binning), np.ones((5, 5), np.uint8)) == 255
        levels = build_pyramid(pinhole.binned(self._binning), working_m, texture)
        return View(Detail(pinhole, depth_m, colour), levels, working_colour)

    def _register(self, colour: Bytes, depth_m: Floats) -> tuple[Bytes, Bytes | None]:
        """The colour of each depth pixel, and a mask of those that have one, unless all do."""
        coloured = self._colour.inside
        if self._colour_from_depth is None:
            return colour, coloured
        if coloured is None:
            coloured = np.full(colour.shape[:2], 255, np.uint8)
        places = _colour_places(depth_m, self._depth.pinhole, self._colour_from_depth, self._colour.pinhole)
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


def _shrink(image: Bytes, factor: int) -> Bytes:
    height, width = image.shape[0] // factor, image.shape[1] // factor
    whole_bins = image[: height * factor, : width * factor]
    return np.asarray(cv2.resize(whole_bins, (width, height), interpolation=cv2.INTER_AREA))


def _texture(colour: Bytes) -> Floats:
    """Contrast against a blur, which exposure, vignetting and soft shadows hardly change."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
    surroundings = cv2.GaussianBlur(grey, (17, 17), 4)
    # The offset keeps the noise of dark pixels from counting as contrast.
    return np.asarray((cv2.GaussianBlur(grey, (3, 3), 0.6) - surroundings) / (surroundings + 60))


@kernel
def _to_metres(depth: NDArray[np.uint16], scale_m: float) -> Floats:
    depth_m = np.empty(depth.shape, np.float32)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            reading = depth[row, column]
            depth_m[row, column] = f32(reading) * scale_m if reading != 65535 else f32(0)
    return depth_m


@kernel
def _colour_places(
    depth_m: Floats, depth_pinhole: Pinhole, colour_from_depth: Floats, colour_pinhole: Pinhole
) -> tuple[Floats, Floats]:
    """Column and row in the colour image of each depth pixel. A hole is placed as far as its left neighbour."""
    columns, rows = np.empty(depth_m.shape, np.float32), np.empty(depth_m.shape, np.float32)
    for row in range(depth_m.shape[0]):
        latest_m = f32(2)
        for column in range(depth_m.shape[1]):
            if depth_m[row, column] > 0:
                latest_m = depth_m[row, column]
            point = transform(colour_from_depth, unproject(depth_pinhole, column, row, latest_m))
            columns[row, column], rows[row, column] = project(colour_pinhole, point)
    return columns, rows
