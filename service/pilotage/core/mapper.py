"""The map stage: surfaces for the filter to track against, and obstacles for the planners."""

from pilotage.core.board import MapSnapshot
from pilotage.filtering.belief import Belief
from pilotage.mapping.layers import Layers
from pilotage.mapping.obstacles import ObstacleMap
from pilotage.mapping.sight import Sight
from pilotage.mapping.surface import SurfaceMap
from pilotage_protocol.hardware import Body


class Mapper:
    def __init__(self, body: Body, blind_m: float) -> None:
        self._surface = SurfaceMap()
        self._obstacles = ObstacleMap(body, blind_m)
        self._layers = Layers.empty()

    def update(self, belief: Belief) -> MapSnapshot:
        """A frame that was not aligned changes nothing but the view that is rendered."""
        anchor = self._surface.update(belief.view, belief.local_from_optical, belief.aligned)
        if belief.aligned:
            sight = Sight.of(
                belief.frame.stamp_s, belief.depth_m, belief.depth_pinhole, belief.local_from_optical
            )
            self._layers = self._obstacles.update(sight, belief.pose, self._surface.submap_id)
        return MapSnapshot(anchor, self._layers)
