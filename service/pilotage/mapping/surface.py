"""The map of surfaces that the filter tracks against."""

import math

import cv2
import numpy as np

from pilotage.geometry import Doubles, Floats, invert
from pilotage.jit import f32
from pilotage.mapping.anchor import Anchor
from pilotage.mapping.fusion import fuse, plane_offsets, surface_points
from pilotage.mapping.pyramid import RANGE_M, build_pyramid
from pilotage.mapping.render import Canvas, draw
from pilotage.mapping.submap import Keyframe, Submap
from pilotage.mapping.view import View

_SUBMAP_RADIUS_M = 2.0
_SUBMAP_REACH_M = _SUBMAP_RADIUS_M + 2.5 * RANGE_M
"""How far from a submap's origin a camera may still see its blocks."""
_KEYFRAME_SPACING_M = 0.8
_KEYFRAME_SPACING_RAD = 0.6
_FUSION_SHIFT_RAD = 0.12
"""A view is fused once the scene has shifted this far across it."""
_FUSION_CHANGE = 0.3
"""Or once this share of it has changed while the camera stayed."""
_SETTLING_VIEWS = 3
_WIDE_ZOOM = 0.6
_FRESH_TEXTURE = 0.3
"""The view's own share in the anchor's texture: it restores detail finer than a voxel."""
_SHARP_WITHIN_M = 0.6
"""Nearer than this, the view's own depth counts for more in the anchor than the map's."""


class SurfaceMap:
    def __init__(self) -> None:
        self.submaps: list[Submap] = []
        self.submap_id = 0
        """Index of the submap that the camera is in, which receives new surfaces."""
        self.frozen = False
        """Set for a map that is known: views are tracked against it, and change nothing in it."""
        self._anchor: Anchor | None = None
        self._fused: tuple[View, Doubles] | None = None
        self._fused_count = 0

    def update(self, view: View, local_from_optical: Doubles, aligned: bool = True) -> Anchor | None:
        """Fuses an aligned view if it adds something, and returns the anchor for the frames that follow.

        A view that is not aligned is never fused: the map is only rendered, widely, around its pose.
        There is no anchor until a view has been fused.
        """
        if aligned and self._is_new(view, local_from_optical):
            if not self.frozen:
                self._fuse(view, local_from_optical)
            self._fused = view, local_from_optical
            self._fused_count += 1
        elif self._anchor is None or (
            self._anchor.wide != aligned
            and _shift_rad(view, self._anchor.local_from_optical, local_from_optical) < _FUSION_SHIFT_RAD
        ):
            return self._anchor
        assert self._fused
        fused, local_from_fused = self._fused
        pinhole, shape = view.levels[0].pinhole, view.levels[0].depth_m.shape
        wide = pinhole._replace(fx=f32(pinhole.fx * _WIDE_ZOOM), fy=f32(pinhole.fy * _WIDE_ZOOM))
        canvas = self.render(
            local_from_optical, Canvas.around(view.levels[0]) if aligned else Canvas.whole(wide, shape)
        )
        share = _FRESH_TEXTURE if aligned else 0.0
        texture = (1 - share) * canvas.texture + share * view.levels[0].texture
        depth_m = _sharpened(canvas.depth_m, view.levels[0].depth_m) if aligned else canvas.depth_m
        levels = build_pyramid(canvas.pinhole, depth_m, texture)
        self._anchor = Anchor(
            local_from_optical, levels, canvas.colour, not aligned, fused.detail, local_from_fused
        )
        return self._anchor

    def render(self, local_from_optical: Doubles, canvas: Canvas) -> Canvas:
        """Draws the map on a blank canvas."""
        for submap in self._within(_SUBMAP_REACH_M, local_from_optical):
            optical_from_grid, grid_from_optical = submap.transforms(local_from_optical)
            blocks = submap.blocks
            seen = blocks.in_view(optical_from_grid, canvas.pinhole, canvas.depth_m.shape, RANGE_M)
            draw(canvas, blocks.voxels, blocks.cells, seen, optical_from_grid, grid_from_optical)
        return canvas

    def _is_new(self, view: View, local_from_optical: Doubles) -> bool:
        if self._fused is None or self._fused_count < _SETTLING_VIEWS:
            return True
        fused, local_from_fused = self._fused
        if _shift_rad(view, local_from_fused, local_from_optical) > _FUSION_SHIFT_RAD:
            return True
        before_m, now_m = fused.levels[-1].depth_m, view.levels[-1].depth_m
        changed = np.count_nonzero(np.abs(now_m - before_m) > 0.25 * now_m)
        return bool(changed > _FUSION_CHANGE * np.count_nonzero(now_m))

    def _fuse(self, view: View, local_from_optical: Doubles) -> None:
        level = view.levels[0]
        active = self._enter(local_from_optical)
        nearby = [
            (submap.blocks, *submap.transforms(local_from_optical))
            for submap in self._within(_SUBMAP_REACH_M, local_from_optical)
        ]
        # A surface is held once, by the submap that first saw it, so that revisits add no memory.
        points = surface_points(level)
        for blocks, _, grid_from_optical in nearby:
            points = blocks.uncovered(points, grid_from_optical)
        active.blocks.cover(points, active.transforms(local_from_optical)[1])
        colour = np.zeros((*level.depth_m.shape, 3), np.uint8) if view.colour is None else view.colour
        offset_m, rgba = plane_offsets(level), cv2.cvtColor(colour, cv2.COLOR_RGB2RGBA).view("<u4").ravel()
        for blocks, optical_from_grid, _ in nearby:
            seen = blocks.in_view(optical_from_grid, level.pinhole, level.depth_m.shape, RANGE_M)
            fuse(blocks.voxels, blocks.cells, seen, optical_from_grid, level, offset_m, rgba)
        submap_from_optical = invert(active.local_from_submap) @ local_from_optical
        if not any(_alike(kept.submap_from_optical, submap_from_optical) for kept in active.keyframes):
            active.keyframes.append(Keyframe.of(view, submap_from_optical))

    def _enter(self, local_from_optical: Doubles) -> Submap:
        """Stays in the active submap while it is near; then returns to an old one, or starts one."""
        near = self._within(_SUBMAP_RADIUS_M, local_from_optical)
        if not near:
            self.submap_id = len(self.submaps)
            self.submaps.append(Submap(local_from_optical))
        elif self.submaps[self.submap_id] not in near:
            self.submap_id = self.submaps.index(near[0])
        return self.submaps[self.submap_id]

    def _within(self, radius_m: float, local_from_optical: Doubles) -> list[Submap]:
        """Nearest first."""
        origins = np.array([submap.local_from_submap[:3, 3] for submap in self.submaps]).reshape(-1, 3)
        distances_m = np.linalg.norm(origins - local_from_optical[:3, 3], axis=1)
        return [self.submaps[index] for index in np.argsort(distances_m)[: np.sum(distances_m < radius_m)]]


def _sharpened(rendered_m: Floats, seen_m: Floats) -> Floats:
    """Voxels round a corner off by millimetres, which is degrees of yaw to a camera right beside it."""
    share = 1 / (1 + np.square(np.square(rendered_m / np.float32(_SHARP_WITHIN_M))))
    return np.asarray(rendered_m + (rendered_m > 0) * share * (seen_m - rendered_m))


def _separation(frame_from_a: Doubles, frame_from_b: Doubles) -> tuple[float, float]:
    """The distance and the angle between two poses."""
    cosine = (np.vdot(frame_from_a[:3, :3], frame_from_b[:3, :3]) - 1) / 2
    return math.dist(frame_from_a[:3, 3], frame_from_b[:3, 3]), math.acos(min(max(cosine, -1), 1))


def _alike(frame_from_a: Doubles, frame_from_b: Doubles) -> bool:
    distance_m, angle_rad = _separation(frame_from_a, frame_from_b)
    return distance_m < _KEYFRAME_SPACING_M and angle_rad < _KEYFRAME_SPACING_RAD


def _shift_rad(view: View, local_from_before: Doubles, local_from_optical: Doubles) -> float:
    """Roughly how far the scene has moved across the view."""
    distance_m, angle_rad = _separation(local_from_before, local_from_optical)
    depth_m = view.levels[-1].depth_m
    mean_m = (float(depth_m.sum()) + 1) / (np.count_nonzero(depth_m) + 1)
    return float(angle_rad + distance_m / mean_m)
