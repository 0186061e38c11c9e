"""Drives the navigator through the tasks of scenes, under the standard protocol."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pilotage.controllers.registry import make_controller
from pilotage.core.journal import Setup
from pilotage.evaluation.episode import Episode, Trial, run_episode, warm_up
from pilotage.evaluation.runner import Experiment, Progress
from pilotage.evaluation.scores import summary_of
from pilotage.formats.scene import Scene, read_scene
from pilotage.sim.houses import generate_house
from pilotage.sim.physics import Physics, standard_robot
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.errors import PilotageError

GENERATED_HOUSES = 4
MAX_EPISODES = 100_000

NAVIGATION = Experiment("navigation", run_episode, Episode, warm_up)


def evaluate_navigation(
    *scenes: Scene | str | Path,
    controller: str = Setup.controller,
    odometry: bool = False,
    physics: Physics = "builtin",
    episodes: int | None = None,
    seed: int = 0,
    report: str | Path | None = None,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> dict[str, object]:
    """Scenes are objects, files or folders of files; with none, generated houses. Returns the summary."""
    if episodes is not None and not 1 <= episodes <= MAX_EPISODES:
        raise PilotageError(f"episodes must be between 1 and {MAX_EPISODES}")
    if workers is not None and workers < 1:
        raise PilotageError("workers must be at least 1")
    make_controller(controller)
    worlds = list(load_scenes(scenes)) or [generate_house(number) for number in range(GENERATED_HOUSES)]
    for scene in worlds:
        standard_robot(physics, scene, scene.tasks[0].start)  # Refuses what this simulator cannot do.
    if report is not None:
        Path(report).mkdir(parents=True, exist_ok=True)
    trials = [
        Trial(
            scene=scene,
            task_number=number,
            seed=own_seed,
            controller=controller,
            odometry=odometry,
            physics=physics,
        )
        for scene, number, own_seed in spread_tasks(worlds, episodes, seed)
    ]
    results = NAVIGATION.run(trials, workers, progress)
    if report is not None:
        from pilotage.evaluation.navigation_report import write_report  # Matplotlib is slow to import.

        write_report(Path(report), trials, results)
    return summary_of(results)


def spread_tasks(scenes: Sequence[Scene], count: int | None, seed: int) -> Iterator[tuple[Scene, int, int]]:
    """Scene, task number and seed: the first task of every scene, then the second, and round again.

    A task's seed does not depend on which others run, so a short run is part of the full one.
    """
    tasks = sorted(
        ((scene, number) for scene in scenes for number in range(len(scene.tasks))), key=lambda t: t[1]
    )
    for index, (scene, number) in zip(range(count or len(tasks)), itertools.cycle(tasks)):
        yield scene, number, zlib.crc32(repr((seed, scene.name, number, index // len(tasks))).encode())


def load_scenes(sources: Iterable[Scene | str | Path]) -> Iterator[Scene]:
    for source in sources:
        if not isinstance(source, Scene) and Path(source).is_dir():
            if not (files := sorted(Path(source).glob("[!.]*.json"))):
                raise PilotageError(f"there is no scene file (*.json) in {source}")
            yield from load_scenes(files)
            continue
        scene = source if isinstance(source, Scene) else read_scene(source)
        if not scene.tasks:
            raise PilotageError(f"the scene {scene.name} has no tasks")
        for task in scene.tasks:
            SimulatedRobot(scene, task.start)  # Refuses a start inside an obstacle before any time is spent.
        yield scene
