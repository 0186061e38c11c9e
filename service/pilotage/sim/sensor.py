"""A depth camera in a scene: an ideal picture, then the faults of a real one."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pilotage.formats.scene import Scene, Shape
from pilotage.jit import element, f32, kernel
from pilotage.sim.mirrors import behind_mirror
from pilotage.sim.raycast import SKY, SKY_DEPTH_M, cast_rays
from pilotage.sim.shading import shade
from pilotage.sim.solids import Floats, Solids, View, solids_from, solids_of, view_of
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Camera

MIN_DEPTH_M, MAX_DEPTH_M = 0.2, 6.0
DEPTH_NOISE_PER_M = 0.004
COLOUR_NOISE = 3.0
_EDGE_M, _EDGE_SHARE = 0.02, 0.02
_GRAZING_COSINE, _GRAZING_SPREAD = 0.14, 0.02
_DARK_LEVEL, _DARK_NOISE = 12.0, 6.0

Images = tuple[NDArray[np.uint16], NDArray[np.uint8]]


class SensorNoise:
    """The standard sensor's faults, whatever draws the ideal picture."""

    def __init__(self, scene: Scene, camera: Camera, random: np.random.Generator) -> None:
        if any(camera.distortion) or camera.colour is not None:
            raise PilotageError("the simulated camera has no lens distortion and no separate colour lens")
        self._shape, self._unit_m = (camera.height, camera.width), f32(camera.depth_scale_m)
        self._random = random
        self._dark_zones = [zone for zone in scene.zones if zone.kind == "dark"]

    def is_dark(self, x: float, y: float) -> bool:
        return any(zone.contains(x, y) for zone in self._dark_zones)

    def darkness(self) -> Images:
        colour = np.clip(_DARK_LEVEL + _DARK_NOISE * self.normal(3), 0, 255).astype(np.uint8)
        return np.zeros(self._shape, np.uint16), colour.reshape(*self._shape, 3)

    def measured(self, depth_m: Floats, facing: Floats) -> NDArray[np.uint16]:
        """From true depth and the cosine of incidence."""
        depth = np.zeros(self._shape, np.uint16)
        _measure_depth(depth_m, facing, self.normal(2), self._unit_m, depth)
        return depth

    def normal(self, layers: int) -> Floats:
        """Standard normal numbers, (layers, pixels). Fresh ones would cost more than the whole frame.

        Each row has its own place in a pool, or two frames could share a patch that looks like texture.
        """
        height, width = self._shape
        rows = sliding_window_view(_noise_pool(), width)
        noise: Floats = rows[self._random.integers(len(rows), size=layers * height)]
        return noise.reshape(layers, -1)


class Sensor:
    def __init__(self, scene: Scene, camera: Camera, random: np.random.Generator) -> None:
        self._camera = camera
        self._noise = SensorNoise(scene, camera, random)
        self._solids = solids_of(scene)
        self._mirrors = np.flatnonzero(self._solids["reflective"])
        self._palette = _palette_of(self._solids)
        self._across = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
        self._down = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)
        shape = (camera.height, camera.width)
        self._depth, self._facing, self._brightness = np.empty((3, *shape), np.float32)
        self._seen = np.empty(shape, np.int32)

    def capture(
        self, x: float, y: float, yaw: float, pan_rad: float, nod_rad: float, visitors: Sequence[Shape]
    ) -> Images:
        """Depth in the camera's units and RGB colour, from a robot at that pose."""
        view = view_of(self._camera, x, y, yaw, pan_rad, nod_rad)
        if self._noise.is_dark(view.origin.x, view.origin.y):
            return self._noise.darkness()
        present = np.concatenate([self._solids, solids_from(visitors)], dtype=self._solids.dtype)
        self._draw(present, view)
        depth = self._noise.measured(self._depth, self._facing)
        colour = np.empty((*depth.shape, 3), np.uint8)
        self._photograph(_palette_of(present) if visitors else self._palette, colour)
        for mirror, pixels in [(self._solids[index], self._seen == index) for index in self._mirrors]:
            if pixels.any():
                solids, mirrored_view = behind_mirror(mirror, present, view)
                self._draw(solids, mirrored_view)
                reflection = np.empty_like(colour)
                self._photograph(_palette_of(solids), reflection)
                np.copyto(colour, reflection, where=pixels[..., None])
        return depth, colour

    def _draw(self, solids: Solids, view: View) -> None:
        self._depth.fill(SKY_DEPTH_M)
        self._seen.fill(SKY)
        scene_and_rays = (solids, view, self._across, self._down)
        cast_rays(*scene_and_rays, self._depth, self._seen)
        shade(*scene_and_rays, self._depth, self._seen, self._facing, self._brightness)

    def _photograph(self, palette: NDArray[np.int32], colour: NDArray[np.uint8]) -> None:
        _expose(palette, self._seen.ravel(), self._brightness.ravel(), self._noise.normal(3), colour.ravel())


def _palette_of(solids: Solids) -> NDArray[np.int32]:
    """Four bytes a solid, so that a pixel's colour is one look-up. The sky comes first."""
    colours = [(1, 1, 1, 0), *((*colour, 0) for colour in solids[["red", "green", "blue"]].tolist())]
    return np.asarray(np.rint(np.array(colours) * 255), np.uint8).view(np.dtype("<i4")).ravel()


@functools.cache
def _noise_pool() -> Floats:
    return np.random.default_rng(0).standard_normal(2**18, np.float32)


@element
def _breaks(before: float, depth: float, after: float) -> bool:
    """Whether depth jumps among three neighbouring pixels. A steady slope is no jump."""
    return abs(before + after - f32(2) * depth) > f32(_EDGE_M) + f32(_EDGE_SHARE) * depth


@kernel
def _measure_depth(
    true: Floats, facing: Floats, noise: Floats, unit_m: float, out: NDArray[np.uint16]
) -> None:
    """The outermost pixels stay empty."""
    height, width = true.shape
    for row in range(1, height - 1):
        above, level, below = true[row - 1], true[row], true[row + 1]
        range_noise, hole_noise = noise[0, row * width :], noise[1, row * width :]
        for left in range(width - 2):
            column = left + 1
            depth = level[column]
            on_edge = _breaks(level[left], depth, level[left + 2]) | _breaks(
                above[column], depth, below[column]
            )
            grazing = facing[row, column] < f32(_GRAZING_COSINE) + f32(_GRAZING_SPREAD) * hole_noise[column]
            out_of_range = (depth < f32(MIN_DEPTH_M)) | (depth > f32(MAX_DEPTH_M))
            units = (depth + f32(DEPTH_NOISE_PER_M) * depth * depth * range_noise[column]) / unit_m + f32(0.5)
            out[row, column] = np.int32(
                f32(0) if on_edge | grazing | out_of_range | (units > 65535) else units
            )


@element
def _channel(paint: int, brightness: float, noise: float) -> np.int32:
    level = f32(np.int32(paint & 255)) * brightness + f32(COLOUR_NOISE) * noise + f32(0.5)
    return np.int32(min(max(level, f32(0)), f32(255)))


@kernel
def _expose(
    palette: NDArray[np.int32],
    seen: NDArray[np.int32],
    brightness: Floats,
    noise: Floats,
    out: NDArray[np.uint8],
) -> None:
    paints = np.empty(len(seen), np.int32)
    for pixel in range(len(seen)):
        paints[pixel] = palette[np.uint32(seen[pixel] - SKY)]
    for pixel in range(len(seen)):
        out[3 * pixel] = _channel(paints[pixel], brightness[pixel], noise[0, pixel])
        out[3 * pixel + 1] = _channel(paints[pixel] >> 8, brightness[pixel], noise[1, pixel])
        out[3 * pixel + 2] = _channel(paints[pixel] >> 16, brightness[pixel], noise[2, pixel])
