"""The map stage: surfaces for the filter to track against, and obstacles for the planners."""

from pilotage.core.board import MapSnapshot
from pilotage.core.journal import Setup
from pilotage.filtering.belief import Belief
from pilotage.geometry import Pose2
from pilotage.localisation.drift import Drift
from pilotage.localisation.trackability import TrackabilityMap
from pilotage.mapping.depth_scale import wrong_floor_ratio
from pilotage.mapping.layers import Layers
from pilotage.mapping.obstacles import ObstacleMap
from pilotage.mapping.sight import Sight
from pilotage.mapping.surface import SurfaceMap


class Mapper:
    def __init__(self, setup: Setup, blind_m: float, map_from_local: Pose2) -> None:
        body = setup.body
        self._camera = setup.camera
        self._surface = SurfaceMap()
        self._obstacles = ObstacleMap(body, blind_m)
        self._layers = Layers.empty()
        self._trackability = TrackabilityMap(body, setup.camera, blind_m, setup.trackability, map_from_local)
        self._drift = Drift()

    def update(self, belief: Belief, start: Pose2) -> MapSnapshot:
        """A frame that was not aligned adds no surface, obstacle or floor."""
        anchor = self._surface.update(belief.view, belief.local_from_optical, belief.aligned)
        if belief.aligned:
            sight = Sight.of(
                belief.frame.stamp_s, belief.depth_m, belief.depth_pinhole, belief.local_from_optical
            )
            self._layers = self._obstacles.update(sight, belief.pose, start, self._surface.submap_id)
        trackability = self._trackability.update(belief, self._layers)
        ratio = None if self._layers.floor_seen else wrong_floor_ratio(belief.frame.depth, self._camera)
        size_bytes = sum(array.nbytes for submap in self._surface.submaps for array in submap.blocks.voxels)
        return MapSnapshot(
            anchor, self._layers, trackability, self._drift.update(belief, start), ratio, size_bytes
        )
