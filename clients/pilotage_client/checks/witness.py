"""A small motion of the robot as its camera saw it, with no help from commands or odometry."""

import numpy as np

from pilotage_client.checks.cloud import BIN, Doubles, base_from_camera, in_base_frame, noise_m, turning
from pilotage_protocol.hardware import Body, Camera

FORWARD, LEFT, TURN = range(3)
ABOVE_FLOOR_M = 0.06
_REACH = 2
_MIN_SHARE = 0.02
_MIN_AGREEMENT = 0.5
_SLACKS_M = (0.2, 0.2, 0.1, 0.05, 0.02, 0.01, 0.0, 0.0)


class Witness:
    """Aligns each view with the first by point-to-plane distances, in forward, left and turn."""

    def __init__(self, first: Doubles, camera: Camera, body: Body) -> None:
        self._motion: Doubles = np.zeros(3)
        self._camera = camera
        self._free = [FORWARD, LEFT, TURN] if body.drive == "omni" else [FORWARD, TURN]
        self._points = points = in_base_frame(first, camera)
        padded = np.pad(points, [(_REACH, _REACH), (_REACH, _REACH), (0, 0)], constant_values=np.nan)
        inner, before, after = slice(_REACH, -_REACH), slice(-2 * _REACH), slice(2 * _REACH, None)
        left, right = padded[inner, before], padded[inner, after]
        normals = np.cross(right - left, padded[after, inner] - padded[before, inner])
        bend_m = np.linalg.norm((left + right) / 2 - points, axis=-1)
        self._normals = normals / np.linalg.norm(normals, axis=-1, keepdims=True)
        is_upright = (np.abs(self._normals[..., 2]) < 0.5) & (points[..., 2] > ABOVE_FLOOR_M)
        self._normals[~(is_upright & (bend_m < 2 * noise_m(first[..., 0])))] = np.nan

    def can_see(self, axis: int) -> bool:
        """Whether enough of the view faces that way for travel along it to show."""
        return bool(np.mean(np.abs(self._normals[..., axis]) > 0.7) >= _MIN_SHARE)

    def follow(self, cloud: Doubles) -> Doubles | None:
        """The motion since the first view, or None if this one no longer fits it."""
        points = in_base_frame(cloud, self._camera).reshape(-1, 3)
        points = points[points[:, 2] > ABOVE_FLOOR_M]
        noises_m = noise_m(np.linalg.norm(points, axis=-1))
        for slack_m in _SLACKS_M:
            turned = points @ turning(2, self._motion[TURN]).T
            moved = turned + np.append(self._motion[:TURN], 0)
            targets, normals = self._seen_towards(moved)
            gaps_m = np.sum((targets - moved) * normals, axis=-1)
            paired = np.isfinite(gaps_m)
            if paired.sum() < _MIN_SHARE * cloud[..., 0].size:
                return None
            levers_m = turned[:, 0] * normals[:, 1] - turned[:, 1] * normals[:, 0]
            slopes = np.column_stack([normals[:, :TURN], levers_m])[paired][:, self._free]
            gaps_m, scales_m = gaps_m[paired], 3 * noises_m[paired] + slack_m
            weights = scales_m / (scales_m**2 + gaps_m**2)
            step = np.linalg.lstsq(slopes * weights[:, None], gaps_m * weights, rcond=0.02)[0]
            self._motion[self._free] += step
        return self._motion.copy() if np.mean(np.abs(gaps_m) < scales_m) >= _MIN_AGREEMENT else None

    def _seen_towards(self, points: Doubles) -> tuple[Doubles, Doubles]:
        """The points and normals of the first view along the same rays. Its border has no normals."""
        camera, (rows, columns, _) = self._camera, self._points.shape
        rotation, translation = base_from_camera(camera)
        depth_m, left_m, up_m = ((points - translation) @ rotation).T
        depth_m = np.maximum(depth_m, 1e-3)
        column = np.clip((camera.cx + 0.5 - camera.fx * left_m / depth_m) / BIN, 0, columns - 1).astype(int)
        row = np.clip((camera.cy + 0.5 - camera.fy * up_m / depth_m) / BIN, 0, rows - 1).astype(int)
        return self._points[row, column], self._normals[row, column]
