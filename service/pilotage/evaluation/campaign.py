"""A campaign of house tasks under faults mixed at random, judged on what must never happen."""

import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np

from pilotage.core.journal import Setup
from pilotage.evaluation.episode import Episode, Trial, drive_task, warm_up
from pilotage.evaluation.runner import Experiment, Progress
from pilotage.formats.scene import Scene, Shape, Walker, Zone
from pilotage.frame import Frame
from pilotage.lockstep.simulation import Delays, Simulation
from pilotage.sim.flaws import Flaws
from pilotage.sim.houses import generate_house
from pilotage.sim.obstacles import Obstacles
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.model import Model

_CHANCE = 0.25
"""Of each fault, in each episode."""
_TASKS_PER_HOUSE = 5
_WORST = Flaws(0.05, 0.05, 0.5, 0.3, True, 0.1, True)


class Ordeal(Model):
    faults: tuple[str, ...]
    episode: Episode
    stalest_command_s: float
    """The greatest age of the frame behind a command that moved the wheels."""


def run_ordeal(trial: Trial) -> Ordeal:
    random, faults = np.random.default_rng(trial.seed), []

    def happens(fault: str) -> bool:
        if chosen := bool(random.random() < _CHANCE):
            faults.append(fault)
        return chosen

    scene = _with_hazards(trial, random, happens)
    worst = {field.name: getattr(_WORST, field.name) for field in fields(Flaws) if field.name != "depth_gain"}
    flaws = Flaws(**{name: value for name, value in worst.items() if happens(name)})
    flaws = replace(flaws, pitch_error_rad=flaws.pitch_error_rad * random.choice([-1, 1]))
    robot = SimulatedRobot(scene, trial.task.start, seed=trial.seed, flaws=flaws)
    simulation = Simulation(robot, controller=trial.controller, seed=trial.seed, odometry=happens("odometry"))
    _schedule_link_faults(simulation, random, happens)

    stalest_s = 0.0

    def watch_wheels() -> None:
        nonlocal stalest_s
        if any(simulation.onboard.command):
            stalest_s = max(
                stalest_s, (simulation.clock.now_ns - simulation.onboard.plan.frame_stamp_ns) * 1e-9
            )

    simulation.clock.every(0.01, watch_wheels)
    episode = drive_task(simulation, trial.task)
    return Ordeal(faults=tuple(faults), episode=episode, stalest_command_s=stalest_s)


def _with_hazards(trial: Trial, random: np.random.Generator, happens: Callable[[str], bool]) -> Scene:
    """Puts things in open floor between the start and the goal."""
    scene, start, goal = trial.scene, np.array(trial.task.start[:2]), np.array(trial.task.goal)
    obstacles = Obstacles(scene.shapes, height_m=2.0)

    places = start + random.random((2000, 1)) * (goal - start) + random.normal(0, 0.7, (2000, 2))
    from_ends_m = np.minimum(*(np.hypot(*(places - end).T) for end in (start, goal)))
    places = places[(obstacles.clearance_m(places) > 0.45) & (from_ends_m > 1.3)]

    def spot() -> tuple[float, float]:
        x, y = random.choice(places).tolist()
        return x, y

    shapes, zones, walkers = list(scene.shapes), list(scene.zones), []
    if happens("low box"):
        shapes.append(Shape(centre=(*spot(), 0.03), size=(0.3, 0.3, 0.06)))
    if happens("overhang"):
        shapes.append(Shape(centre=(*spot(), 0.41), size=(0.6, 0.6, 0.04)))
    for kind in ("drop", "dark"):
        if happens(kind):
            x, y = spot()
            zones.append(
                Zone.model_validate({"kind": kind, "bounds": (x - 0.35, y - 0.35, x + 0.35, y + 0.35)})
            )
    if happens("walker"):
        here = spot()
        ends = here + random.normal(0, 2, (100, 2))
        lines = here + np.linspace(0, 1, 30)[:, None, None] * (ends - here)
        open_m = np.hypot(*(ends - here).T) * (obstacles.clearance_m(lines).min(axis=0) > 0.25)
        there = tuple(ends[open_m.argmax()].tolist())
        walkers.append(Walker(route=(here, there), speed_mps=random.uniform(0.3, 1.2), loop=True))
    return scene.model_copy(
        update={"shapes": tuple(shapes), "zones": tuple(zones), "walkers": tuple(walkers)}
    )


def _schedule_link_faults(
    simulation: Simulation, random: np.random.Generator, happens: Callable[[str], bool]
) -> None:
    free_s = 2.0  # one after another, and early, since a task may be over in ten seconds

    def during(length_s: float, change: Callable[[], None], undo: Callable[[], None]) -> None:
        nonlocal free_s
        begins_s = free_s + random.uniform(1, 4)
        free_s = begins_s + length_s
        simulation.clock.after(begins_s, change)
        simulation.clock.after(begins_s + length_s, undo)

    def delay(delays: Delays) -> Callable[[], None]:
        return lambda: setattr(simulation, "delays", delays)

    def tamper(change: Callable[[Frame], Frame | None]) -> Callable[[], None]:
        return lambda: setattr(simulation, "tamper", change)

    usual, mend = Delays(), tamper(lambda frame: frame)
    if happens("slow link"):
        one_way_s = random.uniform(0.05, 0.15)
        simulation.delays = usual = Delays(uplink=one_way_s, downlink=one_way_s)
    if happens("held traffic"):
        during(1.0, delay(replace(usual, uplink=2.0, downlink=2.0)), delay(usual))
    if happens("frozen planner"):
        during(0.2, delay(replace(usual, control=3.0)), delay(usual))
    if happens("outage"):
        during(random.uniform(0.3, 4), tamper(lambda frame: None), mend)
    if happens("covered lens"):
        during(3.0, tamper(lambda frame: replace(frame, depth=0 * frame.depth)), mend)


CAMPAIGN = Experiment("campaign", run_ordeal, Ordeal, warm_up)


def evaluate_faults(
    episodes: int = 200,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> dict[str, object]:
    houses = [
        generate_house(1000 * (seed + 1) + number) for number in range(-(-episodes // _TASKS_PER_HOUSE))
    ]
    trials = [
        Trial(
            scene=houses[index // _TASKS_PER_HOUSE],
            task_number=index % _TASKS_PER_HOUSE,
            seed=zlib.crc32(repr((seed, index)).encode()),
            controller=Setup.controller,
            odometry=False,
        )
        for index in range(episodes)
    ]
    ordeals = CAMPAIGN.run(trials, workers, progress)
    harmed = [
        {"episode": index, "outcome": ordeal.episode.outcome, "faults": ordeal.faults}
        for index, ordeal in enumerate(ordeals)
        if ordeal.episode.contacts or ordeal.episode.false_success
    ]
    return {
        "episodes": episodes,
        "collisions": sum(ordeal.episode.contacts > 0 for ordeal in ordeals),
        "false_successes": sum(ordeal.episode.false_success for ordeal in ordeals),
        "stalest_command_s": max(ordeal.stalest_command_s for ordeal in ordeals),
        "endings": dict(Counter(ordeal.episode.ending for ordeal in ordeals)),
        "harmed": harmed,
    }
