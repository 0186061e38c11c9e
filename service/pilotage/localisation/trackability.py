"""Keeps the trackability field: the worse of what the map foretells and what driving has shown."""

import math

import cv2
import numpy as np

from pilotage.filtering.belief import Belief
from pilotage.formats.trackability import TrackabilityTable
from pilotage.geometry import Floats, Pose2
from pilotage.localisation.cues import Cues
from pilotage.localisation.experience import Experience, camera_pose
from pilotage.localisation.field import DIRECTIONS, SHRINK, Field, Trackability
from pilotage.localisation.prediction import UNKNOWN, predict
from pilotage.mapping.grid import Grid
from pilotage.mapping.layers import Layers
from pilotage.mapping.pyramid import RANGE_M
from pilotage_protocol.hardware import Body, Camera

_PERIOD_S = 0.5


class TrackabilityMap:
    """A trained `table` takes the place of the prediction."""

    def __init__(
        self,
        body: Body,
        camera: Camera,
        blind_m: float,
        table: TrackabilityTable | None,
        map_from_local: Pose2,
    ) -> None:
        self._body, self._camera, self._blind_m = body, camera, blind_m
        self._table, self._map_from_local = table, map_from_local
        self._cues, self._experience = Cues(), Experience()
        self._foreseen: Floats = np.zeros((0, 0, DIRECTIONS), np.float32)
        self._snapshot, self._snapshot_s = Trackability.unknown(), -math.inf

    def update(self, belief: Belief, layers: Layers) -> Trackability:
        self._cover(Grid.around(belief.pose.x * SHRINK, belief.pose.y * SHRINK, (RANGE_M + 2) * SHRINK))
        self._experience.update(belief, layers)
        if belief.aligned and belief.frame.stamp_s - self._snapshot_s < _PERIOD_S:
            return self._snapshot
        self._snapshot_s, grid = belief.frame.stamp_s if belief.aligned else -math.inf, self._experience.grid
        if self._table is None and belief.aligned:
            self._foresee(belief, layers, grid)
        # Places inside walls, and just beyond what has been seen, are taken to be like their neighbours.
        beside = cv2.dilate(self._foreseen, np.ones((3, 3), np.uint8))
        errors_m = np.maximum(np.where(self._foreseen < 0, beside, self._foreseen), self._experience.error_m)
        self._snapshot = Trackability(Field(errors_m, grid), self._experience.blinding.copy())
        return self._snapshot

    def _foresee(self, belief: Belief, layers: Layers, grid: Grid) -> None:
        self._cues.update(belief.view.levels[1], belief.local_from_optical)
        x, y, _ = camera_pose(belief).compose(Pose2(x=RANGE_M / 3))
        chosen = grid.distances_to(x * SHRINK, y * SHRINK) < RANGE_M / 2 * SHRINK
        chosen[chosen] = layers.grid.read(layers.floor, grid.points(chosen) / SHRINK)
        places = grid.points(chosen) / np.float32(SHRINK)
        errors_m = np.empty((len(places), DIRECTIONS), np.float32)
        predict(errors_m, places, self._cues, belief.prior_slip, self._body, self._camera, self._blind_m)
        self._foreseen[chosen] = errors_m

    def _cover(self, near: Grid) -> None:
        old = self._experience.grid
        if (grid := old.union(near)) == old:
            return
        grid = grid.padded(4 * SHRINK)
        self._experience.grow(grid)
        self._foreseen = grid.take(self._foreseen, old, fill=UNKNOWN)
        if self._table is not None:
            self._foreseen = _resampled(self._table, grid, self._map_from_local)


def _resampled(table: TrackabilityTable, grid: Grid, map_from_local: Pose2) -> Floats:
    matrix = map_from_local.matrix()
    places = grid.points(np.ones(grid.shape, np.bool_)) / SHRINK @ matrix[:2, :2].T + matrix[:2, 3]
    column, row = np.rint((places - table.origin_m) / table.cell_m).astype(int).T[..., None]
    headings, rows, columns = table.error_m.shape
    turns = np.arange(DIRECTIONS) / DIRECTIONS + map_from_local.yaw / math.tau
    heading = np.rint(turns * headings).astype(int) % headings
    errors_m = table.error_m[heading, row.clip(0, rows - 1), column.clip(0, columns - 1)]
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return np.where(inside, errors_m, np.float32(UNKNOWN)).reshape(*grid.shape, DIRECTIONS)
