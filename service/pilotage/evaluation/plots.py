"""The pictures of reports."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike, NDArray

from pilotage.evaluation.episode import TRUE_TOLERANCE_M, Episode, Trial
from pilotage.formats.scene import Scene, Shape
from pilotage.sim.standard import STANDARD_BODY

INK, GREY, BLUE, RED, AMBER = "#1d2733", "#5b6776", "#1f6fd0", "#d23c2a", "#f5a300"
_ZONE_COLOURS = {"dark": "#00000055", "plain_floor": "#8a6fd033"}
_WALL_HEIGHT_M = 2.2


def distribution_plot(values: ArrayLike, label: str, limit: float | None = None) -> Figure:
    """The share of frames at or below each value. Without a `limit` to mark, the axis is logarithmic."""
    figure, axes = chart(label, "Share of frames")
    shares = np.linspace(0, 1, 1001)
    quantiles = np.quantile(np.asarray(values), shares)
    axes.plot(quantiles, shares, color=BLUE)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(0, 1.02)
    if limit is None:
        axes.set_xlim(max(quantiles[-1], 1e-3) / 1000, max(quantiles[-1], 1e-3) * 1.2)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.axvline(limit, color=RED, linewidth=1, linestyle="--")
        axes.set_xlim(0, 5 * limit)
    return figure


def history_plot(
    series: Sequence[ArrayLike], successes: Sequence[bool], rate_hz: float, label: str
) -> Figure:
    figure, axes = chart("Time (s)", label)
    opacity = max(0.15, 1 / math.sqrt(len(series)))
    for values, success in zip(map(np.asarray, series), successes, strict=True):
        colour, alpha = (BLUE, opacity) if success else (RED, 0.8)
        axes.plot(np.arange(len(values)) / rate_hz, values, color=colour, alpha=alpha, linewidth=0.8)
    axes.set(xlim=(0, None), ylim=(0, None))
    return figure


def length_plot(episodes: Sequence[Episode]) -> Figure:
    figure, axes = chart("Shortest path (m)", "Travelled (m)")
    lengths_m = np.array([(episode.shortest_m, episode.travelled_m) for episode in episodes])
    colours = [BLUE if episode.success else RED for episode in episodes]
    axes.scatter(lengths_m[:, 0], lengths_m[:, 1], s=16, c=colours, alpha=0.7, linewidths=0)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
    axes.set(xlim=(0, None), ylim=(0, None))
    return figure


def trajectory_plot(runs: Sequence[tuple[Trial, Episode]]) -> Figure:
    """Episodes of one scene, from above."""
    figure = Figure(figsize=(4.4, 3.6))
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.98), aspect="equal")
    draw_scene(axes, runs[0][0].scene)
    for trial, episode in runs:
        colour = BLUE if episode.success else RED
        truth, estimate = np.array(episode.truth), np.array(episode.estimate)
        axes.plot(truth[:, 0], truth[:, 1], color=colour, linewidth=1.8, alpha=0.9)
        axes.plot(estimate[:, 0], estimate[:, 1], color=AMBER, linewidth=1.2, linestyle=(0, (1, 3)))
        axes.plot(*truth[0, :2], "o", color=colour, markerfacecolor="white", markersize=4, zorder=3)
        axes.add_patch(Circle(trial.task.goal, TRUE_TOLERANCE_M, color=colour, alpha=0.16, linewidth=0))
        axes.plot(*trial.task.goal, "*", color=INK, markersize=6, markeredgewidth=0, zorder=3)
    return figure


def chart(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.4, 2.9))
    axes = figure.add_axes((0.16, 0.17, 0.8, 0.79))
    axes.set_xlabel(x_label, color=GREY, fontsize=9)
    axes.set_ylabel(y_label, color=GREY, fontsize=9)
    axes.tick_params(which="both", colors=GREY, labelsize=8, length=0)
    axes.grid(color="#e8ebef")
    axes.set_axisbelow(True)
    axes.set_frame_on(False)
    return figure, axes


def draw_scene(axes: Axes, scene: Scene) -> None:
    """Solid where the robot would hit it, and faint where it can pass underneath."""
    areas = [
        (scene.floor.bounds, "#f4f1ea"),
        *((zone.bounds, _ZONE_COLOURS[zone.kind]) for zone in scene.zones),
    ]
    for (x_min, y_min, x_max, y_max), colour in areas:
        axes.add_patch(Rectangle((x_min, y_min), x_max - x_min, y_max - y_min, facecolor=colour, zorder=0))
    shapes = sorted(scene.shapes, key=lambda shape: shape.top_m)
    colours = [
        (
            INK if shape.top_m > _WALL_HEIGHT_M else shape.colour,
            1.0 if shape.bottom_m < STANDARD_BODY.height_m else 0.2,
        )
        for shape in shapes
    ]
    edges = [(INK, alpha * 0.6) for _, alpha in colours]
    axes.add_collection(
        PolyCollection(list(map(_outline, shapes)), facecolors=colours, edgecolors=edges, lw=0.4)
    )
    x_min, y_min, _, _ = scene.floor.bounds
    axes.plot([x_min, x_min + 1], [y_min - 0.3] * 2, color=GREY, linewidth=1.2)
    axes.text(x_min + 1.15, y_min - 0.32, "1 m", color=GREY, fontsize=7, verticalalignment="center")
    axes.margins(0.025)
    axes.set_axis_off()


def _outline(shape: Shape) -> NDArray[np.float64]:
    ring = (
        np.exp(2j * np.pi * np.arange(16) / 16)
        if shape.kind == "cylinder"
        else np.array([1, 1j, -1, -1j]) * (1 + 1j)
    )
    corners = (ring.real * shape.size[0] + 1j * ring.imag * shape.size[1]) / 2 * np.exp(1j * shape.yaw)
    return np.column_stack([corners.real + shape.centre[0], corners.imag + shape.centre[1]])
