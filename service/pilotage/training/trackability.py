"""Learns a table of trackability for the navigator, from simulation or from logs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pilotage.evaluation.filter_aware.experiments import check_run
from pilotage.evaluation.filter_aware.plots import views_plot
from pilotage.evaluation.filter_aware.survey import survey
from pilotage.evaluation.runner import Progress
from pilotage.formats.scene import Scene, read_scene
from pilotage.formats.trackability import read_trackability, write_trackability
from pilotage.learning.extra import require_torch
from pilotage.learning.views import DISCOUNT, for_navigator, learn_views
from pilotage.planning.margins import MARGIN_M
from pilotage.training.logs import read_drives, read_recorded_drives
from pilotage_protocol.errors import PilotageError

MAX_HEADINGS = 72
_ROLLOUTS_PER_M2, _MOST_ROLLOUTS = 12, 5000


def train_trackability(
    out: str | Path,
    scene: Scene | str | Path | None = None,
    logs: Sequence[tuple[str | Path, str | Path]] = (),
    headings: int = 16,
    rollouts: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
    recordings: Sequence[str | Path] = (),
) -> dict[str, object]:
    """From a scene, or recordings and (estimate, reference) files. Writes `out`, and draws `out`.svg."""
    require_torch()
    check_run("rollouts", rollouts, seed, workers)
    if (scene is None) == (not logs and not recordings):
        raise PilotageError("give either a scene to simulate, or logs or recordings")
    if scene is None and rollouts:
        raise PilotageError("rollouts are simulated in a scene; logs take none")
    if not 1 <= headings <= MAX_HEADINGS:
        raise PilotageError(f"headings must be between 1 and {MAX_HEADINGS}")
    _check_writable(Path(out))
    if scene is None:
        drives = [drive for estimate, truth in logs for drive in read_drives(Path(estimate), Path(truth))]
        drives += [drive for path in recordings for drive in read_recorded_drives(Path(path))]
        source = "logs " + ", ".join(Path(path).name for path in (*(pair[0] for pair in logs), *recordings))
    else:
        scene = scene if isinstance(scene, Scene) else read_scene(scene)
        x_min, y_min, x_max, y_max = scene.floor.bounds
        enough = min(int((x_max - x_min) * (y_max - y_min) * _ROLLOUTS_PER_M2) + 1, _MOST_ROLLOUTS)
        drives = [log.drive() for log in survey(scene, rollouts or enough, seed, workers, progress)]
        source = f"simulation of {scene.name}"

    table, frames = learn_views(drives, headings, seed), sum(len(drive.views) for drive in drives)
    notes = {"source": source, "frames": str(frames), "discount": str(DISCOUNT), "seed": str(seed)}
    write_trackability(out, replace(for_navigator(table), notes=notes))
    picture = f"{out}.svg"
    views_plot(table, scene).savefig(picture)
    return {
        "file": str(out),
        "picture": picture,
        "frames": frames,
        "poor_share": float((table.values > MARGIN_M).mean()),
        "worst_error_m": float(table.values.max()),
    }


def _check_writable(out: Path) -> None:
    if not out.parent.is_dir():
        raise PilotageError(f"there is no folder {out.parent}")
    if out.exists():
        try:
            read_trackability(out)
        except PilotageError as error:
            raise PilotageError(f"{out} exists and is no trackability file, so it is left alone") from error
