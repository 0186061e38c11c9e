"""Compiles or loads every kernel before a robot needs it, by running a navigator in a made-up room."""

import asyncio
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from pilotage.controllers.registry import CONTROLLERS
from pilotage.core.journal import STAGES, Setup, Stage
from pilotage.core.navigator import Navigator
from pilotage.core.orders import Submit, SwitchController
from pilotage.frame import Frame
from pilotage.geometry import base_from_optical
from pilotage.runtime.clock import now_s
from pilotage.runtime.inbox import EncodedFrame
from pilotage.runtime.logs import logger
from pilotage.runtime.worker import Worker
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA
from pilotage_protocol.hardware import ColourLens, Lens
from pilotage_protocol.images import encode_colour, encode_depth
from pilotage_protocol.messages import FrameHeader
from pilotage_protocol.schemas import GoalRequest

PROGRESS_S = 3.0
_FRAME_S = 0.25
# A colour lens of its own adds the kernel that registers colour to depth.
_CAMERA = STANDARD_CAMERA.model_copy(
    update={"colour": ColourLens(**STANDARD_CAMERA.model_dump(include=set(Lens.model_fields)))}
)
_ROOM_CORNERS_M = np.array([[-3.0, -1.5, 0.0], [3.0, 1.5, 2.5]])


async def warm_up() -> None:
    """Leaves the event loop free, and logs its progress if it takes long."""
    begun: list[Stage] = [STAGES[0]]
    with closing(Worker("warm-up")) as worker:
        done, started_s = worker.run(lambda: begun.extend(_rehearse())), now_s()
    try:
        while not (await asyncio.wait([done], timeout=PROGRESS_S))[0]:
            progress = f"{begun[-1]} stage, {STAGES.index(begun[-1]) + 1} of {len(STAGES)}"
            logger.info("compiling kernels (first start only): %s, %.0f s", progress, now_s() - started_s)
        done.result()
    finally:
        done.cancel()


def _rehearse() -> Iterator[Stage]:
    """Yields each stage as it is about to run."""
    navigator = Navigator(Setup(STANDARD_BODY, _CAMERA))
    for index, (frame, controller) in enumerate(_frames()):
        time_s = frame.received_s
        navigator.receive(frame)
        navigator.order(time_s, SwitchController(controller))
        if index == 0:
            navigator.order(time_s, Submit(GoalRequest(x=2.0, y=0.0), "rehearsal"))
        for stage in STAGES:
            if navigator.due(stage, time_s):
                yield stage
                step = navigator.begin(stage, time_s)
                navigator.finish(step, navigator.run(step), time_s)


def _frames() -> Iterator[tuple[Frame, str]]:
    """They pass through the codecs, so that kernels meet arrays of the very types that they will be given."""
    depth, colour = _room()
    blind = encode_depth(np.zeros((_CAMERA.height, _CAMERA.width), np.uint16))
    whole = depth, colour
    script = [(whole, Setup.controller)] * 4
    script += [(whole, controller) for controller in CONTROLLERS]
    script += [(images, Setup.controller) for images in [(depth, b""), (blind, colour), whole]]
    for index, (parts, controller) in enumerate(script):
        header = FrameHeader(sequence=index, stamp_ns=round((index + 1) * _FRAME_S * 1e9))
        yield EncodedFrame(header, *parts, index * _FRAME_S).decode(_CAMERA), controller


def _room() -> tuple[bytes, bytes]:
    """Encoded depth and colour from the middle of an empty room with patterned walls."""
    camera, mount = _CAMERA, base_from_optical(_CAMERA)
    row, column = np.indices((camera.height, camera.width))
    rays = np.dstack([(column - camera.cx) / camera.fx, (row - camera.cy) / camera.fy, np.ones(row.shape)])
    rays, eye = rays @ mount[:3, :3].T, mount[:3, 3]
    depth_m = ((np.where(rays < 0, *_ROOM_CORNERS_M) - eye) / rays).min(axis=2)
    colour = 128 + 100 * np.sin(9 * (eye + rays * depth_m[..., None]))
    return encode_depth((depth_m / camera.depth_scale_m).astype(np.uint16)), encode_colour(
        colour.astype(np.uint8)
    )
