"""The robot SDK and the HTTP clients."""

import importlib
from typing import TYPE_CHECKING

from pilotage_client.errors import FrameError, GoalError, RobotError, ServiceError
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body, Camera, ColourLens
from pilotage_protocol.plan import Command
from pilotage_protocol.reasons import Reason

if TYPE_CHECKING:
    from pilotage_client.async_client import AsyncClient
    from pilotage_client.client import Client
    from pilotage_client.robot import Robot

__all__ = [
    "AsyncClient",
    "Body",
    "Camera",
    "Client",
    "ColourLens",
    "Command",
    "FrameError",
    "GoalError",
    "PilotageError",
    "Reason",
    "Robot",
    "RobotError",
    "ServiceError",
]

# Loaded on first use: a shell's stop should not wait for NumPy, nor a robot for httpx.
_LAZY_MODULES = {"AsyncClient": "async_client", "Client": "client", "Robot": "robot"}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
