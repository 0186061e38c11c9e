"""Tasks from scene files, driven in real time over sockets and judged against the simulator's truth.

One service drives them all. The robot's program starts afresh for each, so each begins with no map.
"""

import argparse
import math
import statistics
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from live_service import LiveService

from pilotage.cli.console import add_json_option, show
from pilotage.evaluation.episode import GOAL_TOLERANCE_M, TIME_LIMIT_S, TRUE_TOLERANCE_M
from pilotage.evaluation.navigation import spread_tasks
from pilotage.formats.scene import Scene, read_scene
from pilotage.sim.live import LiveRobot
from pilotage.sim.robot import SimulatedRobot
from pilotage_client import GoalError
from pilotage_protocol.errors import PilotageError


class Outcome(NamedTuple):
    reached: bool
    false_success: bool
    contacts: int
    spl: float


def drive(service: LiveService, scene: Scene, number: int, seed: int) -> Outcome:
    task = scene.tasks[number]
    truth = SimulatedRobot(scene, task.start, seed=seed)
    with LiveRobot(truth, service.stream):
        remote = service.robot("sim").go_to(*task.goal, tolerance_m=GOAL_TOLERANCE_M, timeout_s=TIME_LIMIT_S)
        with suppress(GoalError):
            remote.wait()
        goal = remote.status()
    miss_m = math.dist(truth.pose[:2], task.goal)
    ending = f"{goal.reason} after {goal.finished_at - goal.created_at:.0f} s, truly {miss_m:.2f} m off"
    print(f"{scene.name}, task {number}: {ending}, {truth.contacts} contacts", file=sys.stderr)
    declared = goal.state == "succeeded"
    reached = declared and miss_m <= TRUE_TOLERANCE_M and not truth.contacts
    spl = reached * task.shortest_m / max(truth.travelled_m, task.shortest_m)
    return Outcome(reached, declared and miss_m > TRUE_TOLERANCE_M, truth.contacts, spl)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+", type=Path, metavar="SCENE")
    parser.add_argument("--tasks", type=int, default=10, help="how many, spread over the scenes")
    parser.add_argument("--seed", type=int, default=0)
    add_json_option(parser)
    options = parser.parse_args()
    chosen = list(spread_tasks(list(map(read_scene, options.scenes)), options.tasks, options.seed))
    if not chosen:
        raise PilotageError("there are no tasks to drive")
    with LiveService() as service:
        outcomes = [drive(service, *task) for task in chosen]
    result = {
        "tasks": len(outcomes),
        "reached": sum(outcome.reached for outcome in outcomes),
        "false_successes": sum(outcome.false_success for outcome in outcomes),
        "collisions": sum(outcome.contacts for outcome in outcomes),
        "spl": statistics.mean(outcome.spl for outcome in outcomes),
        "service_peak_memory_mb": service.peak_memory_mb,
    }
    show(result, options.json)


if __name__ == "__main__":
    try:
        main()
    except PilotageError as error:
        sys.exit(str(error))
