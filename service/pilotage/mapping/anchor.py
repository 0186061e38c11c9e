"""What the map hands the filter."""

from dataclasses import dataclass

from pilotage.geometry import Doubles
from pilotage.mapping.pyramid import Pyramid
from pilotage.mapping.view import Bytes, Detail, View


@dataclass(frozen=True)
class Anchor:
    """The map rendered from one pose. It stands in for the map while the camera stays near."""

    local_from_optical: Doubles
    levels: Pyramid
    colour: Bytes | None
    wide: bool
    """Rendered with a wider lens around a pose that is in doubt, for the filter to search in."""
    fused: Detail
    """The latest frame in the map, for matching features."""
    local_from_fused: Doubles

    @staticmethod
    def of(view: View, local_from_optical: Doubles) -> "Anchor":
        """A single view, in place of a map."""
        return Anchor(local_from_optical, view.levels, view.colour, False, view.detail, local_from_optical)
