"""Runs navigators again from their journals."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from pilotage.controllers.registry import make_controller
from pilotage.core.journal import Began, Entry, Finished, Ordered, Setup, Stage
from pilotage.core.navigator import Navigator, Step
from pilotage.core.orders import RefusedError, SwitchController
from pilotage.frame import Frame
from pilotage.lockstep.entries import from_fields
from pilotage.recordings.drive_file import DriveFile, Record
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.hardware import Body
from pilotage_protocol.plan import PLAN_LIFETIME_S, Plan

_HALT = Plan(frame_stamp_ns=0)


class Summary(TypedDict):
    runs: int
    frames: int
    moving_plans: int
    max_command_difference: float
    complete: bool


def replay_file(
    path: str | Path,
    *,
    controller: str | None = None,
    robot: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """Compares the commands in a recording with those that this release gives, or that `controller` does."""
    if controller is not None:
        make_controller(controller)  # A wrong name is refused before the reading.
    file = DriveFile(Path(path))
    frames = Counter(record.robot for record in file if record.fields["type"] == "Frame")
    total = frames.total() if robot is None else frames[robot]
    if not total:
        others = f" of {robot[:64]!r}; its robots are {', '.join(frames)}" if frames and robot else ""
        raise PilotageError(f"{path} holds no frames{others}")
    summary = Summary(runs=0, frames=0, moving_plans=0, max_command_difference=0.0, complete=file.complete)
    runs: dict[str, _Comparison] = {}
    for record in file:
        if robot not in (None, record.robot):
            continue
        if record.fields["type"] == "Setup":
            runs[record.robot] = _Comparison(from_fields(record.fields), controller, summary)
        else:
            runs[record.robot].follow(record)
        if record.fields["type"] == "Frame":
            progress(summary["frames"], total)
    return summary


def replay(journal: Iterable[Entry]) -> list[Plan]:
    """Every plan that the navigator gave for the wheels, in order."""
    entries = iter(journal)
    setup = next(entries, None)
    if not isinstance(setup, Setup):
        raise PilotageError("the journal does not begin with a robot's set-up")
    rerun, plans = _Rerun(setup), []
    for entry in entries:
        before = rerun.navigator.board.decision
        rerun.follow(entry)
        if (decision := rerun.navigator.board.decision) and decision is not before:
            plans.append(decision.plan)
    return plans


def command_difference(first: Plan, second: Plan, body: Body) -> float:
    """The most by which any channel of the wheels' commands would differ, at any moment."""
    if first == second:
        return 0.0
    moments_ns = [
        plan.frame_stamp_ns + round(1e9 * min(plan.start_s + knot * plan.step_s, PLAN_LIFETIME_S - 1e-6))
        for plan in (first, second)
        for knot in range(len(plan.knots))
    ]
    pairs = (zip(first.command_at(at, body), second.command_at(at, body), strict=True) for at in moments_ns)
    return max((abs(a - b) for pair in pairs for a, b in pair), default=0.0)


class _Rerun:
    """Another controller or release may end a goal at another time, so only the frames must tally."""

    def __init__(self, setup: Setup) -> None:
        self.navigator = Navigator(setup)
        self._running: dict[Stage, Step] = {}

    def follow(self, entry: Entry) -> None:
        navigator, board = self.navigator, self.navigator.board
        match entry:
            case Frame():
                navigator.receive(entry)
            case Ordered(now_s, order):
                with suppress(RefusedError):
                    navigator.order(now_s, order)
            case Began(now_s, stage, read):
                if (read.frame, read.belief) != (board.versions.frame, board.versions.belief):
                    raise PilotageError(f"the journal has gaps: see {now_s:.3f} s")
                if stage != "route" or board.target:
                    self._running[stage] = navigator.begin(stage, now_s)
            case Finished(now_s, stage) if stage in self._running:
                step = self._running.pop(stage)
                navigator.finish(step, navigator.run(step), now_s)
            case Setup():
                raise PilotageError("the journal holds more than one robot's set-up")


class _Comparison:
    """Holds one recorded run against its rerun, and adds what it finds to `summary`."""

    def __init__(self, setup: Setup, controller: str | None, summary: Summary) -> None:
        self._setup, self._controller, self._summary = setup, controller, summary
        self._rerun = _Rerun(replace(setup, controller=controller or setup.controller))
        self._recorded = _HALT
        summary["runs"] += 1

    def follow(self, record: Record) -> None:
        if record.fields["type"] == "Located":
            return
        if record.fields["type"] == "Frame":
            self._summary["frames"] += 1
            entry = record.frame(self._setup.camera)
        else:
            entry = from_fields(record.fields)
        if isinstance(entry, Plan):
            self._recorded = entry
            self._summary["moving_plans"] += entry.moves
            self._compare()
            return
        # Not straight after an entry: the plan that came of it is still to be read.
        self._compare()
        if not (self._controller and isinstance(getattr(entry, "order", None), SwitchController)):
            self._rerun.follow(entry)

    def _compare(self) -> None:
        decision = self._rerun.navigator.board.decision
        difference = command_difference(
            self._recorded, decision.plan if decision else _HALT, self._setup.body
        )
        self._summary["max_command_difference"] = max(self._summary["max_command_difference"], difference)
