"""A rigid piece of the map."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Doubles, Floats, invert
from pilotage.mapping.blocks import BLOCK_M, Blocks
from pilotage.mapping.pinhole import Pinhole
from pilotage.mapping.view import View


@dataclass(frozen=True)
class Keyframe:
    """A view kept for recognising the place again."""

    submap_from_optical: Doubles
    pinhole: Pinhole
    """Of the depth. The picture covers the same field with up to twice the pixels a side."""
    depth_mm: NDArray[np.uint16]
    picture_jpeg: bytes | None

    @staticmethod
    def of(view: View, submap_from_optical: Doubles) -> "Keyframe":
        level, colour = view.levels[0], view.detail.colour
        picture = None
        if colour is not None:
            grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
            picture = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        return Keyframe(
            submap_from_optical, level.pinhole, np.rint(level.depth_m * 1000).astype(np.uint16), picture
        )


class Submap:
    """Voxels and keyframes, relative to the first keyframe: setting `local_from_submap` moves them all."""

    def __init__(self, local_from_submap: Doubles) -> None:
        self.local_from_submap = local_from_submap
        self.blocks = Blocks()
        self.keyframes: list[Keyframe] = []
        # All grids start as one lattice, so that blocks tile. The floor runs through the middle of a layer.
        local_from_grid = np.eye(4)
        local_from_grid[:3, 3] = (np.rint(local_from_submap[:3, 3] / BLOCK_M) + 0.5) * BLOCK_M
        self._submap_from_grid = invert(local_from_submap) @ local_from_grid

    def transforms(self, local_from_optical: Doubles) -> tuple[Floats, Floats]:
        """`optical_from_grid` and its inverse, for kernels."""
        optical_from_grid = invert(local_from_optical) @ self.local_from_submap @ self._submap_from_grid
        return optical_from_grid.astype(np.float32), invert(optical_from_grid).astype(np.float32)
