"""Materials and light, which owe nothing to the built-in simulator's."""

import numpy as np
from numpy.typing import NDArray

from pilotage.sim.mujoco.markup import tag

HIDDEN = 3
"""The camera does not draw this group of geoms."""

_TEXELS, _TEXTURE_M = 1024, 16.0
_COARSEST_M, _FINEST_M = 1.0, 0.04
_LEVEL, _CONTRAST = 0.85, 0.06
# MuJoCo takes a geom of this grey to have no colour of its own, and gives it the material's.
_UNSET = (0.5, 0.5, 0.5, 1)

MATERIALS = tag(
    "asset",
    tag("texture", name="grain", type="2d", builtin="flat", width=_TEXELS, height=_TEXELS),
    tag("material", name="plain", rgba=_UNSET, specular=0.1, shininess=0.1),
    tag(
        "material",
        name="pattern",
        rgba=_UNSET,
        specular=0.3,
        shininess=0.2,
        texture="grain",
        texuniform="true",
        texrepeat=(2 / _TEXTURE_M, 2 / _TEXTURE_M),
    ),
)

# The headlight and the sheen make a surface's brightness depend on the view, as a real camera finds it.
HEADLIGHT = tag("headlight", ambient=(0.45, 0.45, 0.45), diffuse=(0.15, 0.15, 0.15), specular=(0, 0, 0))
LIGHTS = "".join(
    tag("light", directional="true", castshadow="false", dir=direction, diffuse=colour, specular=colour)
    for direction, colour in [
        ((0.6, -0.35, -0.7), (0.45, 0.42, 0.36)),
        ((-0.3, 0.8, -0.5), (0.2, 0.23, 0.28)),
    ]
)


def grain() -> NDArray[np.uint8]:
    """Grey noise that tiles, with the same power in every octave, as natural pictures have."""
    texel_m = _TEXTURE_M / _TEXELS
    per_m = np.hypot(np.fft.fftfreq(_TEXELS, texel_m)[:, None], np.fft.rfftfreq(_TEXELS, texel_m))
    amplitude = (per_m < 1 / _FINEST_M) / np.maximum(per_m, 1 / _COARSEST_M)
    noise = np.fft.irfft2(amplitude * np.exp(2j * np.pi * np.random.default_rng(0).random(per_m.shape)))
    levels = 255 * _LEVEL * (1 + _CONTRAST * noise / noise.std())
    return np.asarray(levels.clip(0, 255), np.uint8)
