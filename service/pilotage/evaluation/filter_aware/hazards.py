"""Tours of buildings whose short route is bad for tracking, with no ground truth and no training."""

import itertools
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.stats import spearmanr

from pilotage.core.orders import Place
from pilotage.evaluation.episode import Episode, Trial, drive_task, simulation_of, warm_up
from pilotage.evaluation.filter_aware.driving import PlanningClock
from pilotage.evaluation.navigation import load_scenes
from pilotage.evaluation.runner import Experiment, Progress
from pilotage.evaluation.scores import row_of
from pilotage.evaluation.statistics import pooled_mean, proportion
from pilotage.formats.scene import Scene
from pilotage.geometry import Pose2
from pilotage.localisation.field import HORIZON_S, error_at
from pilotage.sim.hazards import generate_hazard
from pilotage.sim.robot import Pose
from pilotage.sim.standard import FRAME_RATE_HZ
from pilotage_protocol.model import Model

METHODS = {"plain": "mpc", "slow-down": "slow-down", "filter-aware": "filter-aware"}
_GENERATED = 4
_SETTLE_S = 0.5


class Tour(Model):
    episodes: tuple[Episode, ...]
    expected_m: tuple[tuple[float, ...], ...]
    """For each frame of each episode, the navigator's trackability at its pose."""
    planning_s: float


def run_tour(trial: Trial) -> Tour:
    """Every task in turn, with one map. After a failure the robot is set down at the next start."""
    simulation = simulation_of(trial)
    navigator, expected_m = simulation.navigator, []
    stopwatch = PlanningClock(simulation)

    def note_expectation() -> None:
        chart, belief = navigator.board.map, navigator.board.belief
        expected_m.append(
            max(error_at(chart.trackability.field, *belief.pose), 0) if chart and belief else 0.0
        )

    simulation.clock.every(1 / FRAME_RATE_HZ, note_expectation)
    episodes: list[Episode] = []
    expectations = []
    for task in trial.scene.tasks:
        if episodes and not (episodes[-1].success and trial.scene.tour):
            simulation.robot.pose = Pose(*task.start)
            simulation.order(Place(Pose2(*task.start)))
            simulation.run(_SETTLE_S)
        first = len(expected_m)
        episodes.append(drive_task(simulation, task))
        expectations.append(tuple(expected_m[first:]))
    return Tour(episodes=tuple(episodes), expected_m=tuple(expectations), planning_s=stopwatch.planning_s)


HAZARDS = Experiment("hazards", run_tour, Tour, warm_up)


def evaluate_hazards(
    *scenes: Scene | str | Path,
    odometry: bool = False,
    episodes: int | None = None,
    seed: int = 0,
    report: str | Path | None = None,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> dict[str, object]:
    """`episodes` counts each method's tours: by default, one of each scene (generated, if none is given)."""
    worlds = list(load_scenes(scenes)) or [generate_hazard(number) for number in range(_GENERATED)]
    trials = [
        Trial(
            scene=scene,
            task_number=0,
            seed=zlib.crc32(repr((seed, tour)).encode()),
            controller=controller,
            odometry=odometry,
        )
        for tour, scene in zip(range(episodes or len(worlds)), itertools.cycle(worlds))
        for controller in METHODS.values()
    ]
    runs = list(zip(trials, HAZARDS.run(trials, workers, progress), strict=True))
    by_method = {name: [run for run in runs if run[0].controller == METHODS[name]] for name in METHODS}
    methods = {name: _summary([tour for _, tour in own]) for name, own in by_method.items()}
    way_round = {
        name: _summary(tours)
        for name, own in by_method.items()
        if (tours := [tour for trial, tour in own if trial.scene.way_round])
    }
    if report is not None:
        _write_report(Path(report), by_method, methods)
    return {"methods": methods, "with_a_way_round": way_round}


def _summary(tours: Sequence[Tour]) -> dict[str, object]:
    episodes = [episode for tour in tours for episode in tour.episodes]
    frames = [len(episode.truth) for episode in episodes]
    success = proportion(sum(episode.success for episode in episodes), len(episodes))
    square = pooled_mean([np.square(episode.location_errors_m).sum() for episode in episodes], frames)
    return {
        "tasks": len(episodes),
        "success_rate": success.value,
        "tracking_error": math.sqrt(square.value),
        "plan_hz": sum(frames) / sum(tour.planning_s for tour in tours),
        "collisions": sum(episode.contacts > 0 for episode in episodes),
        "false_successes": sum(episode.false_success for episode in episodes),
        "failures": dict(Counter(episode.outcome for episode in episodes if not episode.success)),
        "rank_correlation": _rank_correlation(tours),
        "ci95": {
            "success_rate": [success.low, success.high],
            "tracking_error": [math.sqrt(square.low), math.sqrt(square.high)],
        },
    }


def _rank_correlation(tours: Sequence[Tour]) -> float | None:
    """Of the navigator's trackability with the error that it truly went on to gain, while it was moving."""
    discount = math.exp(-1 / FRAME_RATE_HZ / HORIZON_S)
    expected, gained = [], []
    for tour in tours:
        for episode, expected_m in zip(tour.episodes, tour.expected_m, strict=True):
            errors = np.subtract(episode.estimate, episode.truth)[:, :2]
            ahead = lfilter([1 - discount], [1, -discount], (errors - errors[-1])[::-1], axis=0)[::-1]
            gained_m = np.linalg.norm(ahead - (errors - errors[-1]), axis=1)
            moving = np.flatnonzero(np.diff(episode.truth, axis=0)[: len(expected_m), :2].any(axis=1))
            expected += [expected_m[frame] for frame in moving]
            gained += gained_m[moving].tolist()
    return float(spearmanr(expected, gained).statistic) if len(set(expected)) > 1 else None


def _write_report(
    folder: Path, by_method: dict[str, list[tuple[Trial, Tour]]], methods: dict[str, dict[str, object]]
) -> None:
    from pilotage.evaluation.page import Card, Page, Picture, write_csv  # Matplotlib is slow to import.
    from pilotage.evaluation.plots import trajectory_plot

    folder.mkdir(parents=True, exist_ok=True)
    page, rows = Page(folder, "Hazards"), []
    page.cards(
        Card(
            name, f"{scores['success_rate']:.0%} reached", f"tracking error {scores['tracking_error']:.3f} m"
        )
        for name, scores in methods.items()
    )
    for number, tours in enumerate(zip(*by_method.values(), strict=True)):
        page.heading(tours[0][0].scene.name)
        pictures = []
        for name, (trial, tour) in zip(by_method, tours, strict=True):
            legs = [
                (trial.model_copy(update={"task_number": leg}), episode)
                for leg, episode in enumerate(tour.episodes)
            ]
            rows += [{"method": name, **row_of(*leg)} for leg in legs]
            caption = f"{name}: {', '.join(episode.outcome for episode in tour.episodes)}"
            pictures.append(Picture(f"tour-{number}-{name}", caption, trajectory_plot(legs)))
        page.pictures(pictures)
    write_csv(folder / "episodes.csv", rows)
    page.save()
