"""A depth camera drawn by MuJoCo's OpenGL renderer, with the standard sensor's faults."""

import functools
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
from numpy.typing import NDArray

from pilotage.formats.scene import Scene
from pilotage.sim.mujoco import without_opengl
from pilotage.sim.mujoco.looks import MATERIALS, grain
from pilotage.sim.mujoco.markup import tag
from pilotage.sim.sensor import COLOUR_NOISE, Images, SensorNoise
from pilotage.sim.solids import Floats
from pilotage_protocol.hardware import Camera

_NEAR_M, _FAR_M = 0.02, 100.0

# An OpenGL context belongs to one thread, while robots are made and run on any.
_painter = ThreadPoolExecutor(1, "opengl")


def mounting_of(camera: Camera) -> str:
    """MuJoCo's cameras look along -z, with y up."""
    return tag(
        "body",
        tag("camera", xyaxes=(0, -1, 0, 0, 0, 1)),
        pos=(camera.forward_m, camera.left_m, camera.height_m),
        euler=(camera.yaw_rad, camera.pitch_rad, camera.roll_rad),
    )


class RenderedCamera:
    def __init__(
        self, model: mujoco.MjModel, scene: Scene, camera: Camera, random: np.random.Generator
    ) -> None:
        self._model, self._camera = model, camera
        self._noise = SensorNoise(scene, camera, random)
        self._canvas = _painter.submit(_canvas, camera.width, camera.height).result()
        self._geoms, self._options = mujoco.MjvScene(model, model.ngeom), mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._viewpoint = mujoco.MjvCamera()
        self._viewpoint.type, self._viewpoint.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._across = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
        self._down = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)[:, None]
        self._ray_squared = 1 + self._across**2 + self._down**2

    def capture(self, data: mujoco.MjData) -> Images:
        if self._noise.is_dark(*data.cam_xpos[0, :2]):
            return self._noise.darkness()
        self._aim(data)
        buffer, colour = _painter.submit(self._draw).result()
        nearness = buffer * np.float32(1 / _NEAR_M - 1 / _FAR_M) + np.float32(1 / _FAR_M)
        depth = self._noise.measured(np.reciprocal(nearness), self._facing(nearness))
        levels = colour + COLOUR_NOISE * self._noise.normal(3).reshape(colour.shape) + 0.5
        return depth, levels.clip(0, 255).astype(np.uint8)

    def _aim(self, data: mujoco.MjData) -> None:
        everything, camera = mujoco.mjtCatBit.mjCAT_ALL, self._camera
        mujoco.mjv_updateScene(
            self._model, data, self._options, None, self._viewpoint, everything, self._geoms
        )
        pixel_width_m, pixel_height_m = _NEAR_M / camera.fx, _NEAR_M / camera.fy
        for eye in self._geoms.camera:
            eye.frustum_near, eye.frustum_far = _NEAR_M, _FAR_M
            eye.frustum_center = ((camera.width - 1) / 2 - camera.cx) * pixel_width_m
            eye.frustum_width = camera.width / 2 * pixel_width_m
            eye.frustum_top = (camera.cy + 0.5) * pixel_height_m
            eye.frustum_bottom = eye.frustum_top - camera.height * pixel_height_m

    def _draw(self) -> tuple[Floats, NDArray[np.uint8]]:
        """The depth buffer, 1 at the near plane and 0 at the far one, and colour."""
        width, height = self._camera.width, self._camera.height
        buffer, colour = np.empty((height, width), np.float32), np.empty((height, width, 3), np.uint8)
        whole = mujoco.MjrRect(0, 0, width, height)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._canvas)
        mujoco.mjr_render(whole, self._geoms, self._canvas)
        mujoco.mjr_readPixels(colour, buffer, whole, self._canvas)
        return buffer[::-1], colour[::-1]

    def _facing(self, nearness: Floats) -> Floats:
        """The cosine of incidence. On a plane, 1 / depth is linear in the ray, with the normal for slope."""
        per_row, per_column = np.gradient(nearness)
        x, y = per_column * self._camera.fx, per_row * self._camera.fy
        z = nearness - x * self._across - y * self._down
        facing: Floats = nearness / np.sqrt((x * x + y * y + z * z) * self._ray_squared)
        return facing


@functools.cache
def _opengl() -> object:
    try:
        context = mujoco.GLContext(1, 1)
        context.make_current()
    except Exception as error:  # Each backend has errors of its own.
        raise without_opengl(error) from error
    return context


@functools.cache
def _canvas(width: int, height: int) -> mujoco.MjrContext:
    """Buffers and the texture. Every world has the same materials, so they share these."""
    _opengl()
    quality = tag("quality", offsamples=0, shadowsize=0, numquads=2, numslices=48, numstacks=2)
    visual = tag("visual", tag("global", offwidth=width, offheight=height), quality)
    model = mujoco.MjModel.from_xml_string(tag("mujoco", visual, MATERIALS))
    model.tex_data[:] = grain().repeat(3)
    canvas = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
    canvas.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
    return canvas
