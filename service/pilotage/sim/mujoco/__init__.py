"""A second simulator, whose physics and pictures are MuJoCo's."""

import importlib
import os
import sys
import textwrap

from pilotage_protocol.errors import PilotageError


def without_opengl(cause: Exception) -> PilotageError:
    brief = textwrap.shorten(str(cause), 80)
    return PilotageError(
        f"MuJoCo cannot use OpenGL; on Debian, install libegl1, libgl1 and libgl1-mesa-dri ({brief})"
    )


if sys.platform == "linux":
    # EGL needs no display. Mesa's own threads cost more than they gain on pictures this small.
    os.environ.setdefault("MUJOCO_GL", "egl")
    os.environ.setdefault("LP_NUM_THREADS", "0")
try:
    importlib.import_module("mujoco")
except ModuleNotFoundError as error:
    raise PilotageError("this simulator needs the mujoco extra: pip install '.[mujoco]'") from error
except Exception as error:  # Importing it loads OpenGL, which fails in many ways.
    raise without_opengl(error) from error
