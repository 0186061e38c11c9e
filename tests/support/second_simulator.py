"""Import MujocoRobot from here: without MuJoCo or OpenGL the module's tests skip, except in CI."""

import os

import pytest

from pilotage_protocol.errors import PilotageError
from tests.support.robots import ROOM

try:
    from pilotage.sim.mujoco.robot import MujocoRobot

    MujocoRobot(ROOM, (0, 0, 0))
except PilotageError as error:
    if os.environ.get("CI"):
        raise
    pytest.skip(str(error), allow_module_level=True)
