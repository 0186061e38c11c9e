"""Reflections in polished panels: what the colour camera sees in one is seen from behind it."""

from typing import Any

import numpy as np

from pilotage.sim.solids import Solids, Vector, View


def behind_mirror(mirror: Any, solids: Solids, view: View) -> tuple[Solids, View]:
    """The view reflected in the broad face that the camera sees, and the solids in front of that face."""
    cos, sin = mirror["cos"], mirror["sin"]
    normal = np.array([cos, sin, 0] if mirror["half_x"] < mirror["half_y"] else [-sin, cos, 0], np.float32)
    centre = np.array([mirror["x"], mirror["y"], mirror["z"]])
    rows = np.array(view)
    normal *= np.sign((rows[0] - centre) @ normal)
    face = centre + normal * min(mirror["half_x"], mirror["half_y"])
    rows[0] -= face
    rows -= 2 * np.outer(rows @ normal, normal)
    rows[0] += face
    ahead_m = (solids["x"] - face[0]) * normal[0] + (solids["y"] - face[1]) * normal[1]
    is_floor = solids["z"] < 0
    return solids[(ahead_m > 0) | is_floor], View(*(Vector(*row) for row in rows))
