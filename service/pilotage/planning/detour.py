"""Decides whether to go round the places where tracking is poor."""

import math
from dataclasses import replace

import numpy as np

from pilotage.geometry import Floats, Pose2
from pilotage.localisation.field import HORIZON_S, PLACE_M, SHRINK, Trackability
from pilotage.mapping.grid import CELL_M, Grid, Table
from pilotage.planning.margins import MARGIN_M
from pilotage.planning.terrain import Terrain, Way
from pilotage_protocol.hardware import Body
from pilotage_protocol.reasons import Reason

_TOLL = 40.0
_RECONSIDER_S = 2.0
_LONGER_BY = 1.2
"""A way round may add this many times the trip's own length, besides the way back."""
_SHORT_TRIP_M = 8.0
_TURN_BACK_M = 2.5


class Detour:
    """One goal's choice. Tracking is poor where its expected error exceeds the clearance margin."""

    def __init__(self, body: Body, pose: Pose2) -> None:
        self._body = body
        self._place, self._travelled_m = pose, 0.0
        self._allowance_m: float | None = None
        self._tolls: Table | None = None
        """Over the field's places, while going round."""
        self._decided_s, self._accepted_m = -math.inf, 0.0
        self._reason: Reason | None = None
        self._blind_places = 0

    def choose(
        self, now_s: float, pose: Pose2, terrain: Terrain, trackability: Trackability, may_cross: bool
    ) -> tuple[Way, Reason | None]:
        self._travelled_m += math.dist(pose[:2], self._place[:2])
        self._place = pose
        blind_places, self._blind_places = self._blind_places, int(trackability.blinding.sum())
        # Weighing both ways each time would double the work.
        if now_s - self._decided_s < _RECONSIDER_S and self._blind_places >= blind_places:
            way = terrain.cheapest(self._tolls and _by_cell(self._tolls, terrain.grid))
            if len(way.path) and self._error_m(way, trackability) < self._accepted_m + MARGIN_M:
                return way, self._reason
        harmless_m = MARGIN_M if self._tolls is None else MARGIN_M / 2  # so that it does not waver
        direct, self._tolls, self._decided_s = terrain.cheapest(), None, -math.inf
        self._accepted_m = self._error_m(direct, trackability)
        if self._accepted_m < harmless_m:
            return direct, None
        if self._allowance_m is None:
            trip_m = max(self._travelled_m + direct.length_m, _SHORT_TRIP_M)
            self._allowance_m = _LONGER_BY * trip_m + 2 * self._travelled_m
        tolls = self._tolls_for(direct, trackability)
        around = terrain.cheapest(_by_cell(tolls, terrain.grid))
        blinding = bool(trackability.blinds(direct.path).any())
        barred = blinding and not may_cross
        # The robot may stand in the poor place already, so the way round need not be free of it.
        better = (around_m := self._error_m(around, trackability)) < 0.75 * self._accepted_m
        if better and (barred or around.length_m - direct.length_m < self._allowance_m):
            self._tolls, self._decided_s, self._accepted_m = tolls, now_s, around_m
            self._reason = Reason.AVOIDING_BLIND_SPOT if blinding else Reason.AVOIDING_POOR_VIEW
            return around, self._reason
        if barred:
            return replace(direct, path=direct.path[:0]), Reason.TOO_UNCERTAIN
        self._decided_s = now_s
        self._reason = Reason.CROSSING_BLIND_SPOT if blinding else Reason.CROSSING_POOR_VIEW
        return direct, self._reason

    def _error_m(self, way: Way, trackability: Trackability) -> float:
        """What the poor stretches of a way add up to."""
        errors_m = way.errors_m(trackability.field, self._body.max_pan_rad)
        horizon_m = HORIZON_S * self._body.max_speed_mps
        return math.sqrt(np.square(errors_m[errors_m > MARGIN_M]).sum() * CELL_M / horizon_m)

    def _tolls_for(self, direct: Way, trackability: Trackability) -> Table:
        """Each place is judged by the view that a robot heading straight for the goal would have there."""
        field = trackability.field
        places = field.grid.points(np.ones(field.grid.shape, np.bool_)) / np.float32(SHRINK)
        # The nearest point of the direct path gives the direction, since the slope points away from walls.
        steps = direct.path[4:] - direct.path[:-4]
        nearest = np.square(places[:, None] - direct.path[:-4:4]).sum(axis=2).argmin(axis=1) * 4
        errors_m = field.along(
            places, np.arctan2(steps[nearest, 1], steps[nearest, 0]), self._body.max_pan_rad
        )
        # Turning back is free. Or the unknown ahead, which looks fine, would seem the nearer exit.
        offsets = places - direct.path[0]
        behind = (offsets @ steps[0] < 0) & (np.hypot(*offsets.T) < _TURN_BACK_M)
        tolls = np.where((errors_m > MARGIN_M) & ~behind, np.float32(_TOLL), np.float32(0))
        return Table(tolls.reshape(field.grid.shape), field.grid)


def _by_cell(by_place: Table, grid: Grid) -> Floats:
    (x, y), (values, places) = grid.centres(), by_place
    rows = (np.rint(y / PLACE_M).astype(int) - places.first_row).clip(0, places.rows - 1)
    columns = (np.rint(x / PLACE_M).astype(int) - places.first_column).clip(0, places.columns - 1)
    return np.asarray(values[rows, columns])
