"""Lets a command fail at once, and in one line, when it will need torch."""

from importlib.util import find_spec

from pilotage_protocol.errors import PilotageError


def require_torch() -> None:
    if find_spec("torch") is None:
        raise PilotageError("learning needs the torch extra: pip install '.[torch]'")
