"""Smaller images for a slow link. Factors are powers of two that divide both sides."""

import numpy as np
from numpy.typing import NDArray

_NO_READING = np.iinfo(np.uint16).max
_SURFACE_SHARE = 16
"""Readings within one part in this many of the nearest are taken to be of the same surface."""


def shrunk_depth(depth: NDArray[np.uint16], factor: int) -> NDArray[np.uint16]:
    """Each square gives the mean of its nearest surface: a thin thing stays, and an edge adds nothing."""
    if factor == 1:
        return depth
    quarters = np.stack([depth[row::2, column::2] for row in (0, 1) for column in (0, 1)])
    quarters[quarters == 0] = _NO_READING
    nearest = quarters.min(axis=0)
    alike = (quarters - nearest <= nearest // _SURFACE_SHARE) & (quarters != _NO_READING)
    counts = np.maximum(alike.sum(axis=0, dtype=np.uint32), 1)
    means = ((quarters * alike).sum(axis=0, dtype=np.uint32) + counts // 2) // counts
    return shrunk_depth(means.astype(np.uint16), factor // 2)


def shrunk_colour(rgb: NDArray[np.uint8], factor: int) -> NDArray[np.uint8]:
    if factor == 1:
        return rgb
    rows = rgb[::2].astype(np.uint16) + rgb[1::2]
    return shrunk_colour(((rows[:, ::2] + rows[:, 1::2] + 2) // 4).astype(np.uint8), factor // 2)
