"""Processor time for planning, per frame: filter-aware MPC beside plain MPC, on the same tasks.

    python benchmarks/planning.py [SCENE...] [--tasks N]

Planning is routing and control, the guard included. For filter-aware MPC it also counts the upkeep of the
trackability field. Only tasks that succeed count.
"""

import argparse
import json
import time
from collections import Counter

import cv2

from pilotage.core.stages import Stages
from pilotage.evaluation.episode import Trial, run_episode, warm_up
from pilotage.evaluation.navigation import load_scenes, spread_tasks
from pilotage.localisation.trackability import TrackabilityMap
from pilotage.sim.houses import generate_house

CONTROLLERS = ("mpc", "filter-aware")


def clock(owner, method, part, spent_s):
    untimed = getattr(owner, method)

    def timed(*arguments):
        began_s = time.thread_time()
        result = untimed(*arguments)
        spent_s[part] += time.thread_time() - began_s
        return result

    setattr(owner, method, timed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*")
    parser.add_argument("--tasks", type=int, default=8)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    scenes = list(load_scenes(options.scenes)) or [generate_house(seed) for seed in range(options.tasks)]

    spent_s = Counter()
    clock(Stages, "route", "route", spent_s)
    clock(Stages, "control", "control", spent_s)
    clock(TrackabilityMap, "update", "field", spent_s)
    totals_s, frames = {name: Counter() for name in CONTROLLERS}, Counter()
    for scene, number, seed in spread_tasks(scenes, options.tasks, seed=0):
        for name in CONTROLLERS:
            trial = Trial(scene=scene, task_number=number, seed=seed, controller=name, odometry=False)
            if not frames[name]:
                warm_up(trial)
            spent_s.clear()
            episode = run_episode(trial)
            if episode.success:  # a robot that stands lost plans nothing, and would look fast
                frames[name] += len(episode.truth)
                totals_s[name] += spent_s
    del totals_s["mpc"]["field"]
    per_frame_ms = {
        name: {part: 1e3 * total_s / frames[name] for part, total_s in totals_s[name].items()}
        for name in CONTROLLERS
    }
    plain_ms, aware_ms = (sum(per_frame_ms[name].values()) for name in CONTROLLERS)
    print(json.dumps({"ms_per_frame": per_frame_ms, "ratio": aware_ms / plain_ms}, indent=1))


if __name__ == "__main__":
    main()
