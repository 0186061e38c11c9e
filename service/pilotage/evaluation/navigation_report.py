"""The report of a navigation evaluation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pilotage.evaluation.episode import TIME_LIMIT_S, TRUE_TOLERANCE_M, VIOLATION_M, Episode, Trial
from pilotage.evaluation.page import Card, Page, Picture, write_csv
from pilotage.evaluation.plots import distribution_plot, history_plot, length_plot, trajectory_plot
from pilotage.evaluation.scores import estimates_of, row_of, summary_of
from pilotage.formats.scene import Scene
from pilotage.sim.standard import FRAME_RATE_HZ

_MAX_FAILURES_DRAWN = 24
_CARDS = {
    "success_rate": ("Success", "{:.1%}"),
    "spl": ("Success weighted by path length", "{:.3f}"),
    "location_error_m": ("Mean location error", "{:.3f} m"),
    "angle_error_deg": ("Mean angle error", "{:.2f}°"),
    "violation_rate": (f"Within {VIOLATION_M} m of an obstacle", "{:.1%}"),
    "duration_s": ("Mean time", "{:.1f} s"),
}
_COLUMNS = {
    "scene": ("Scene", ""),
    "task": ("Task", "d"),
    "outcome": ("Outcome", ""),
    "spl": ("SPL", ".2f"),
    "duration_s": ("Time (s)", ".1f"),
    "travelled_m": ("Travelled (m)", ".1f"),
    "shortest_m": ("Shortest (m)", ".1f"),
    "distance_m": ("Left to goal (m)", ".2f"),
    "least_clearance_m": ("Least clearance (m)", ".2f"),
    "location_error_m": ("Location error (m)", ".3f"),
    "angle_error_deg": ("Angle error (°)", ".2f"),
    "lost_frames": ("Lost frames", "d"),
    "held_by": ("Held back by", ""),
}

Run = tuple[Trial, Episode]


def write_report(folder: Path, trials: Sequence[Trial], episodes: Sequence[Episode]) -> None:
    runs = list(zip(trials, episodes, strict=True))
    rows = [row_of(*run) for run in runs]
    write_csv(folder / "episodes.csv", rows)
    page = Page(folder, "Navigation")
    page.paragraph(
        f"{len(runs)} episodes simulated with the {trials[0].controller} controller, an unknown map and "
        f"{'wheel' if trials[0].odometry else 'no'} odometry. To succeed, the robot declares arrival "
        f"within {TIME_LIMIT_S:g} s, is truly within {TRUE_TOLERANCE_M} m of the goal, and touches nothing."
    )
    page.cards(_cards(episodes))
    page.heading("Errors and clearance")
    page.paragraph("The estimate is compared with the truth at the instant of each frame. Failures are red.")
    page.pictures(_charts(episodes))
    page.heading("Trajectories")
    page.paragraph(
        "The true path is blue, or red for a failure, and the estimate is the dotted amber line. "
        "Each runs from a ring to a star. The robot can pass under what is drawn faintly."
    )
    page.pictures(_scene_pictures(runs))
    if failures := [run for run in runs if not run[1].success]:
        page.heading("Failures")
        page.paragraph(f"Showing {min(len(failures), _MAX_FAILURES_DRAWN)} of {len(failures)}.")
        page.pictures(
            Picture(f"failure-{number}", f"{trial}: {episode.outcome}", trajectory_plot([(trial, episode)]))
            for number, (trial, episode) in enumerate(failures[:_MAX_FAILURES_DRAWN])
        )
    page.heading("Episodes")
    page.paragraph("These rows are also in episodes.csv.")
    page.table(rows, _COLUMNS, marked=[not episode.success for episode in episodes])
    page.save()


def _cards(episodes: Sequence[Episode]) -> Iterator[Card]:
    for name, estimate in estimates_of(episodes).items():
        label, form = _CARDS[name]
        value, low, high = map(form.format, estimate)
        yield Card(label, value, f"95% interval {low} to {high}")
    summary = summary_of(episodes)
    yield Card("Collisions", str(summary["collisions"]), "episodes with any contact")
    yield Card("False successes", str(summary["false_successes"]), "arrivals declared too far from the goal")


def _charts(episodes: Sequence[Episode]) -> Iterator[Picture]:
    errors = [
        ("location", "Location error (m)", [episode.location_errors_m for episode in episodes]),
        ("angle", "Angle error (°)", [episode.angle_errors_deg for episode in episodes]),
    ]
    for name, label, series in errors:
        yield Picture(
            f"{name}-error", f"Cumulative {name} error", distribution_plot(np.concatenate(series), label)
        )
    clearances_m = np.concatenate([episode.clearance_m for episode in episodes])
    yield Picture(
        "clearance",
        f"Cumulative clearance, with {VIOLATION_M} m marked",
        distribution_plot(clearances_m, "Centre to nearest obstacle (m)", VIOLATION_M),
    )
    successes = [episode.success for episode in episodes]
    for name, label, series in errors:
        figure = history_plot(series, successes, FRAME_RATE_HZ, label)
        yield Picture(f"{name}-error-over-time", f"Each episode's {name} error over time", figure)
    yield Picture("path-length", "Path length, with the shortest possible dashed", length_plot(episodes))


def _scene_pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    by_scene: defaultdict[Scene, list[Run]] = defaultdict(list)
    for trial, episode in runs:
        by_scene[trial.scene].append((trial, episode))
    for number, (scene, own) in enumerate(by_scene.items()):
        caption = f"{scene.name}: {sum(episode.success for _, episode in own)} of {len(own)} reached"
        yield Picture(f"scene-{number}", caption, trajectory_plot(own))
