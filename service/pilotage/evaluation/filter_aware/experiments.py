"""The table of experiments, and the function that runs one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pilotage.evaluation.filter_aware import camera_systems, small_systems
from pilotage.evaluation.filter_aware.comparison import Comparison, Request, summary_of
from pilotage.evaluation.filter_aware.hazards import evaluate_hazards
from pilotage.evaluation.navigation import MAX_EPISODES
from pilotage.evaluation.runner import Progress
from pilotage.formats.scene import Scene
from pilotage_protocol.errors import PilotageError

_COMPARISONS: dict[str, Callable[[Request], Comparison]] = {
    "dark-zone": partial(small_systems.compare, "dark-zone"),
    "corridors": camera_systems.compare_corridors,
    "orbit": camera_systems.compare_orbit,
    "arm": partial(small_systems.compare, "arm"),
}
EXPERIMENTS = (*_COMPARISONS, "hazards")


def evaluate_filter_aware(
    experiment: str,
    *scenes: Scene | str | Path,
    odometry: bool = False,
    episodes: int | None = None,
    seed: int = 0,
    report: str | Path | None = None,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> dict[str, Any]:
    """`episodes` is for each method, and all methods meet the same ones. Returns the summary."""
    if experiment not in EXPERIMENTS:
        raise PilotageError(f"there is no experiment {experiment!r}; choose from {', '.join(EXPERIMENTS)}")
    check_run("episodes", episodes, seed, workers)
    if scenes and experiment in _COMPARISONS:
        raise PilotageError(f"{experiment} has a world of its own, and takes no scenes")
    if report is not None:
        Path(report).mkdir(parents=True, exist_ok=True)
    if experiment == "hazards":
        summary = evaluate_hazards(
            *scenes,
            odometry=odometry,
            episodes=episodes,
            seed=seed,
            report=report,
            workers=workers,
            progress=progress,
        )
        return {"experiment": experiment, **summary}
    comparison = _COMPARISONS[experiment](Request(episodes, seed, workers, progress, odometry))
    if report is not None:
        from pilotage.evaluation.filter_aware.report import write_report  # Matplotlib is slow to import.

        write_report(Path(report), experiment, comparison)
    methods = {method: summary_of(runs) for method, runs in comparison.runs.items()}
    return {"experiment": experiment, **comparison.facts, "methods": methods}


def check_run(counted: str, count: int | None, seed: int, workers: int | None) -> None:
    if count is not None and not 1 <= count <= MAX_EPISODES:
        raise PilotageError(f"{counted} must be between 1 and {MAX_EPISODES}")
    if not 0 <= seed < 2**63:
        raise PilotageError("the seed must be between 0 and 2^63")
    if workers is not None and workers < 1:
        raise PilotageError("workers must be at least 1")
