"""Pictures of the dark zone and of the arm."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from pilotage.evaluation.filter_aware import arm, dark_zone
from pilotage.evaluation.filter_aware.comparison import Run
from pilotage.evaluation.filter_aware.plots import draw_field, draw_paths, plan_view
from pilotage.evaluation.page import Picture
from pilotage.evaluation.plots import INK
from pilotage.planning.state_table import StateTable, lattice

Runs = Mapping[str, Sequence[Run]]


def dark_zone_pictures(table: StateTable, threshold: float, runs: Runs) -> Iterator[Picture]:
    figure, axes = plan_view()
    draw_field(axes, table, threshold, "sides")
    _draw_square(axes)
    yield Picture("trackability", "Learned trackability, with the threshold in red", figure)
    for method, own in runs.items():
        figure, axes = plan_view()
        _draw_square(axes)
        draw_paths(axes, method, own)
        yield Picture(f"paths-{method}", f"{method}: true paths, with failures crossed", figure)


def arm_pictures(table: StateTable, threshold: float, runs: Runs) -> Iterator[Picture]:
    figure, axes = plan_view()
    draw_field(axes, table, threshold, "rad")
    _draw_joint_space(axes, table)
    yield Picture("trackability", "Learned trackability. The arm is blind outside the dashed lines", figure)
    for method, own in runs.items():
        figure, axes = plan_view()
        _draw_joint_space(axes, table)
        draw_paths(axes, method, own)
        yield Picture(f"paths-{method}", f"{method}: true joint angles, with failures crossed", figure)


def _draw_square(axes: Axes) -> None:
    axes.add_patch(Circle(dark_zone.DARK_CENTRE, dark_zone.DARK_RADIUS, color=INK, alpha=0.15, linewidth=0))
    (x, y), half = dark_zone.GOAL, dark_zone.GOAL_HALF_WIDTH
    axes.add_patch(Rectangle((x - half, y - half), 2 * half, 2 * half, fill=False, color="green", zorder=3))
    axes.vlines(*np.transpose(dark_zone.WALLS), color=INK, linewidth=2, zorder=3)
    axes.set(xlim=(0, 1), ylim=(0, 1))


def _draw_joint_space(axes: Axes, table: StateTable) -> None:
    angles = lattice(table.axes)
    axes.contour(*angles.T, arm.is_blind(angles).T, [0.5], colors=INK, linewidths=1, linestyles="dashed")
    axes.set(xlabel="Shoulder (rad)", ylabel="Elbow (rad)", xlim=(-np.pi, np.pi), ylim=(-np.pi, np.pi))
