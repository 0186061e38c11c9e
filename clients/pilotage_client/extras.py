"""Libraries that come with the `realsense` extra."""

import importlib
from types import ModuleType

from pilotage_protocol.errors import PilotageError


def require(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise PilotageError(
            f"{name} is missing: install the `realsense` extra (on 64-bit ARM, under Python 3.12)"
        ) from None
    except ImportError as error:
        raise PilotageError(f"{name} cannot load: {error}; on Debian, install libusb-1.0-0") from None
