"""Pictures of comparisons, and of trackability."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from pilotage.evaluation.filter_aware.comparison import Run
from pilotage.evaluation.page import Picture
from pilotage.evaluation.plots import AMBER, BLUE, GREY, INK, RED, chart, draw_scene
from pilotage.evaluation.statistics import Estimate
from pilotage.formats.scene import Scene
from pilotage.planning.margins import MARGIN_M
from pilotage.planning.state_table import StateTable, lattice

_COLOURS = {"easy": "#9aa5b1", "plain": AMBER, "filter-aware": BLUE}
_OTHER_COLOUR = "#8a6fd0"
_MAX_PATHS = 40


def success_plot(rates: Mapping[str, Estimate]) -> Figure:
    figure, axes = chart("", "Success")
    values, lows, highs = np.array(list(rates.values())).T
    colours = [_COLOURS.get(method, _OTHER_COLOUR) for method in rates]
    axes.bar(
        list(rates), values, 0.55, color=colours, yerr=np.abs([values - lows, highs - values]), ecolor=INK
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def box_plot(values: Mapping[str, Sequence[float]], label: str, scale: str) -> Figure:
    figure, axes = chart("", label)
    parts = axes.boxplot(
        list(values.values()),
        tick_labels=list(values),
        widths=0.5,
        patch_artist=True,
        medianprops={"color": INK},
        flierprops={"markersize": 3, "markeredgecolor": GREY},
    )
    for box, method in zip(parts["boxes"], values, strict=True):
        box.set(facecolor=_COLOURS.get(method, _OTHER_COLOUR), linewidth=0)
    axes.set_yscale(scale)
    if scale == "log":
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")
    return figure


def plan_view() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.8, 4.2), layout="compressed")
    axes = figure.add_subplot(aspect="equal")
    axes.tick_params(colors=GREY, labelsize=8)
    return figure, axes


def draw_field(axes: Axes, table: StateTable, threshold: float, unit: str) -> None:
    """A table with two axes, and a red line round what exceeds the threshold."""
    x, y = (axis.centres for axis in table.axes)
    top = max(float(table.values.max()), threshold)
    mesh = axes.pcolormesh(x, y, table.values.T, cmap="YlGnBu", vmin=0, vmax=top, rasterized=True, zorder=0.5)
    bar = axes.figure.colorbar(mesh, ax=axes, shrink=0.8)
    bar.set_label(f"Expected tracking error ({unit})", color=GREY, fontsize=9)
    bar.ax.tick_params(colors=GREY, labelsize=8)
    bar.ax.axhline(threshold, color=RED)
    if table.values.min() < threshold < table.values.max():
        axes.contour(x, y, table.values.T, [threshold], colors=RED, linewidths=1)


def draw_paths(axes: Axes, method: str, runs: Sequence[Run]) -> None:
    """A cross marks where a failure ended."""
    for run in runs[:_MAX_PATHS]:
        axes.plot(*np.transpose(run.path), color=_COLOURS.get(method, _OTHER_COLOUR), lw=0.8, alpha=0.6)
        if run.outcome != "arrived":
            axes.plot(*run.path[-1], "x", color=RED, markersize=5, zorder=3)


def views_plot(table: StateTable, scene: Scene | None) -> Figure:
    """The worst direction at each place as colour; where the direction matters, the best as an arrow."""
    figure, axes = plan_view()
    if scene:
        draw_scene(axes, scene)
    x, y, directions = table.axes
    draw_field(axes, StateTable((x, y), table.values.max(axis=2)), MARGIN_M, "m")
    every = max(x.cells, y.cells) // 20 + 1
    errors_m, places = table.values[::every, ::every], lattice((x, y))[::every, ::every]
    matters = np.ptp(errors_m, axis=2) > MARGIN_M / 4
    best = directions.centres[errors_m.argmin(axis=2)][matters]
    axes.quiver(*places[matters].T, np.cos(best), np.sin(best), color=AMBER, pivot="middle", scale=28)
    return figure


def scene_pictures(
    scene: Scene, tables: Mapping[str, StateTable], runs: Mapping[str, Sequence[Run]]
) -> Iterator[Picture]:
    for method, table in tables.items():
        caption = f"The table of {method}: the worst view at each place, and arrows along the best"
        yield Picture(f"table-{method}", caption, views_plot(table, scene))
    for method, own in runs.items():
        figure, axes = plan_view()
        draw_scene(axes, scene)
        draw_paths(axes, method, own)
        yield Picture(f"paths-{method}", f"{method}: true paths, with failures crossed", figure)
