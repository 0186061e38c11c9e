"""How often the filter's 95% position ellipse holds the truth, on a known map of generated houses.

    python benchmarks/consistency.py [--houses 4] [--first-seed 0] [--odometry]

Each task is driven twice. The first drive fuses its frames at their true poses. The second, with other
noise, is then tracked against that map, which is not updated.
"""

import argparse
import math

import cv2
import numpy as np

from pilotage.filtering.filter import Filter
from pilotage.formats.scene import Scene, Task
from pilotage.frame import Frame
from pilotage.geometry import Doubles, Pose2, base_from_optical
from pilotage.lockstep.simulation import Simulation
from pilotage.mapping.surface import SurfaceMap
from pilotage.mapping.view import Viewer
from pilotage.sim.houses import generate_house
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY, STANDARD_CAMERA

CHI_SQUARED_95 = -2 * math.log(0.05)
"""With two degrees of freedom."""


def drive(scene: Scene, task: Task, seed: int, odometry: bool) -> list[tuple[Frame, Pose2]]:
    """Each frame of a drive to the task's goal, with its true pose."""
    simulation = Simulation(SimulatedRobot(scene, task.start, seed=seed), odometry=odometry)
    frames = []

    def keep(frame: Frame) -> Frame:
        frames.append((frame, Pose2(*simulation.robot.pose)))
        return frame

    simulation.tamper = keep
    simulation.go_to(*task.goal, tolerance_m=0.3, timeout_s=60)
    return frames


def errors_on_known_map(mapping: list[tuple[Frame, Pose2]], tracked: list[tuple[Frame, Pose2]]) -> Doubles:
    """For each tracked frame, the error in metres and its squared Mahalanobis length."""
    surface, viewer, mount = SurfaceMap(), Viewer(STANDARD_CAMERA), base_from_optical(STANDARD_CAMERA)
    for frame, truth in mapping:
        surface.update(viewer.view(frame), truth.matrix() @ mount)
    surface.frozen = True
    tracker, anchor, rows = Filter(STANDARD_CAMERA, STANDARD_BODY, tracked[0][1]), None, []
    for frame, truth in tracked:
        belief = tracker.update(frame, anchor)
        anchor = surface.update(belief.view, belief.local_from_optical, belief.aligned)
        error_m = np.subtract(belief.pose[:2], truth[:2])
        rows.append(
            (math.hypot(*error_m), error_m @ np.linalg.solve(belief.pose_covariance[:2, :2], error_m))
        )
    return np.array(rows)


def report(name: str, rows: Doubles) -> None:
    errors_m, squares = rows.T
    print(
        f"{name}: {len(rows)} frames, {np.mean(squares < CHI_SQUARED_95):.1%} inside the ellipse, "
        f"median error {1000 * np.median(errors_m):.1f} mm",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--houses", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--odometry", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    results = []
    for seed in range(options.first_seed, options.first_seed + options.houses):
        scene = generate_house(seed)
        drives = (drive(scene, scene.tasks[0], 2 * seed + lap, options.odometry) for lap in range(2))
        results.append(errors_on_known_map(*drives))
        report(f"house {seed}", results[-1])
    report("all", np.concatenate(results))


if __name__ == "__main__":
    main()
