"""Controllers by name."""

from collections.abc import Callable

from pilotage.controllers.filter_aware import FilterAwareMpc
from pilotage.controllers.interface import Controller
from pilotage.controllers.mpc import Mpc
from pilotage.controllers.slow_down import SlowDown
from pilotage_protocol.errors import PilotageError

CONTROLLERS: dict[str, Callable[[], Controller]] = {
    "filter-aware": FilterAwareMpc,
    "mpc": Mpc,
    "slow-down": SlowDown,
}


def make_controller(name: str) -> Controller:
    if name not in CONTROLLERS:
        raise PilotageError(f"there is no controller {name!r}; choose from {', '.join(CONTROLLERS)}")
    return CONTROLLERS[name]()
