"""Brightness as contrast against its surroundings, which exposure and soft shadows hardly change.

The surroundings end where the surface does. Otherwise a dark chair would paint a bright halo on the wall
behind it, and that halo, which moves with the chair, would turn the pose a little with every frame.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from pilotage.geometry import Floats
from pilotage.jit import f32, kernel
from pilotage.mapping.pyramid import unbroken

_DECAY = 0.72
"""Of a pixel's weight in the surroundings, for each pixel of distance."""
_DARK_LEVEL = 60.0
"""Keeps the noise of dark pixels from counting as contrast."""


def texture_of(colour: NDArray[np.uint8], depth_m: Floats) -> Floats:
    """0 on edges and creases, and where there is no depth."""
    grey = cv2.GaussianBlur(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0.6)
    inside = unbroken(depth_m, 2).astype(np.float32)
    surroundings = _blur_columns(_transposed(_blur_columns(_transposed(grey), _transposed(inside))), inside)
    return np.asarray(inside * (grey - surroundings) / (surroundings + np.float32(_DARK_LEVEL)))


def _transposed(image: cv2.typing.MatLike) -> Floats:
    return np.asarray(cv2.transpose(image), np.float32)


@kernel
def _blur_columns(image: Floats, inside: Floats) -> Floats:
    """An exponential blur that does not reach across pixels whose `inside` is 0."""
    height, width = image.shape
    sums, weights = np.zeros((height + 1, width), np.float32), np.zeros((height + 1, width), np.float32)
    for row in range(height):
        for column in range(width):
            sums[row + 1, column] = inside[row, column] * (
                image[row, column] + f32(_DECAY) * sums[row, column]
            )
        for column in range(width):
            weights[row + 1, column] = inside[row, column] * (f32(1) + f32(_DECAY) * weights[row, column])
    blurred = np.empty((height, width), np.float32)
    below, weight_below = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for row in range(height - 1, -1, -1):
        for column in range(width):
            total, weight = (
                sums[row + 1, column] + below[column],
                weights[row + 1, column] + weight_below[column],
            )
            blurred[row, column] = total / max(weight, f32(1))
        for column in range(width):
            kept = f32(_DECAY) * inside[row, column]
            below[column] = kept * (image[row, column] + below[column])
            weight_below[column] = kept * (f32(1) + weight_below[column])
    return blurred
