"""Runs a navigator again from its journal."""

from collections.abc import Iterable
from contextlib import suppress
from typing import assert_never

from pilotage.core.board import Board
from pilotage.core.journal import Began, Entry, Finished, Ordered, Setup, Stage
from pilotage.core.navigator import Navigator, Step
from pilotage.core.orders import RefusedError
from pilotage.frame import Frame
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Plan


def replay(journal: Iterable[Entry]) -> list[Plan]:
    """Every plan that the navigator gave for the wheels, in order."""
    entries = iter(journal)
    setup = next(entries, None)
    if not isinstance(setup, Setup):
        raise PilotageError("the journal does not begin with a robot's set-up")
    navigator = Navigator(setup)
    running: dict[Stage, Step] = {}
    plans = []
    for entry in entries:
        before = navigator.board.decision
        match entry:
            case Frame():
                navigator.receive(entry)
            case Ordered(now_s, order):
                with suppress(RefusedError):
                    navigator.order(now_s, order)
            case Began(now_s, stage, read):
                if read != navigator.board.versions:
                    raise PilotageError(f"the journal has gaps, or was made by other code: see {now_s:.3f} s")
                running[stage] = navigator.begin(stage, now_s)
            case Finished(now_s, stage):
                step = running.pop(stage)
                navigator.finish(step, navigator.run(step), now_s)
            case Setup():
                raise PilotageError("the journal holds more than one robot's set-up")
            case Board():
                pass
            case _:
                assert_never(entry)
        if (decision := navigator.board.decision) and decision is not before:
            plans.append(decision.plan)
    return plans
