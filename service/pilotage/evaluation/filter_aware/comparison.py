"""What every filter-aware experiment is given, and what it gives back."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from pilotage.evaluation.runner import Experiment, Progress, Trial
from pilotage.evaluation.statistics import Estimate, pooled_mean, proportion
from pilotage.planning.state_table import Axis, StateTable
from pilotage_protocol.model import Model

if TYPE_CHECKING:
    from pilotage.evaluation.page import Picture


class Run(Model):
    """One episode of one method."""

    outcome: str
    """`arrived`, or what went wrong."""
    path: tuple[tuple[float, float], ...]
    errors: tuple[float, ...]
    """The estimate's distance from the truth at each step."""
    plans: int
    planning_s: float
    """Processor time, and the one field that differs between two runs."""
    cost: float | None = None

    @property
    def tracking_error(self) -> float:
        return math.sqrt(np.square(self.errors).mean())


class PackedTable(Model):
    """A table as a part of a trial."""

    axes: tuple[Axis, ...]
    values: tuple[float, ...]

    @classmethod
    def of(cls, table: StateTable) -> Self:
        return cls(axes=table.axes, values=table.values.ravel().tolist())

    def unpacked(self) -> StateTable:
        shape = [axis.cells for axis in self.axes]
        return StateTable(self.axes, np.array(self.values, np.float32).reshape(shape))


@dataclass(frozen=True)
class Request:
    episodes: int | None
    seed: int
    workers: int | None
    progress: Progress
    odometry: bool

    def seeds(self, purpose: str, count: int) -> list[int]:
        """A short list is the beginning of a long one."""
        return [zlib.crc32(repr((self.seed, purpose, number)).encode()) for number in range(count)]

    def run(
        self, experiment: Experiment[Trial, Run], trials: Mapping[str, Sequence[Trial]]
    ) -> dict[str, list[Run]]:
        """Each method's trials, in one batch."""
        batch = [trial for own in trials.values() for trial in own]
        runs = iter(experiment.run(batch, self.workers, self.progress))
        return {method: [next(runs) for _ in own] for method, own in trials.items()}


@dataclass(frozen=True)
class Comparison:
    description: str
    unit: str
    """Of the tracking error."""
    runs: Mapping[str, Sequence[Run]]
    pictures: Callable[[], Iterable["Picture"]]
    """Called only for a report, as Matplotlib is slow to import."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """Further fields of the summary."""


def estimates_of(runs: Sequence[Run]) -> dict[str, Estimate]:
    squares = pooled_mean([np.square(run.errors).sum() for run in runs], [len(run.errors) for run in runs])
    estimates = {
        "success_rate": proportion(sum(run.outcome == "arrived" for run in runs), len(runs)),
        "tracking_error": Estimate(*map(math.sqrt, squares)),
        # Some clocks are too coarse to notice a short episode.
        "plan_hz": pooled_mean([run.plans for run in runs], [max(run.planning_s, 1e-6) for run in runs]),
    }
    if costs := [run.cost for run in runs if run.cost is not None]:
        estimates["total_cost"] = pooled_mean(costs, 1)
    return estimates


def summary_of(runs: Sequence[Run]) -> dict[str, object]:
    estimates = estimates_of(runs)
    return {
        "episodes": len(runs),
        **{name: estimate.value for name, estimate in estimates.items()},
        "failures": dict(Counter(run.outcome for run in runs if run.outcome != "arrived")),
        "ci95": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
    }
