"""Where the demo takes place: a generated house, with the light out in one doorway."""

from pilotage.formats.scene import Scene, Zone
from pilotage.sim.houses import generate_house

Place = tuple[float, float]

START = (11.0, 6.9, 3.1)
SUGGESTED: Place = (8.5, 6.0)
"""In plain view from the start."""
TOUR: tuple[Place, ...] = (
    (7.5, 6.8),
    (7.7, 2.2),  # Straight through the dark doorway. There is a way round, by the study.
    (11.2, 2.4),
    (1.8, 6.8),
    (2.2, 1.6),
    (10.0, 6.8),
)
_DARK_DOORWAY = Zone(kind="dark", bounds=(6.9, 4.2, 8.3, 5.0))


def demo_house() -> Scene:
    return generate_house(2).model_copy(update={"zones": (_DARK_DOORWAY,)})
