"""The report of a comparison."""

from collections.abc import Iterator
from pathlib import Path

from pilotage.evaluation.filter_aware.comparison import Comparison, estimates_of
from pilotage.evaluation.filter_aware.plots import box_plot, success_plot
from pilotage.evaluation.page import Page, Picture, Row, write_csv


def write_report(folder: Path, experiment: str, comparison: Comparison) -> None:
    write_csv(folder / "episodes.csv", list(_episode_rows(comparison)))
    page = Page(folder, f"Filter-aware control: {experiment}")
    page.paragraph(comparison.description)
    page.paragraph("The tracking error is a root mean square over all steps. Brackets hold 95% intervals.")
    measures = {
        "success_rate": ("Success", "{:.0%}"),
        "tracking_error": (f"Tracking error ({comparison.unit})", "{:.3f}"),
        "total_cost": ("Total cost", "{:.2f}"),
        "plan_hz": ("Plans a second", "{:.0f}"),
    }
    rows = []
    for method, runs in comparison.runs.items():
        row: dict[str, str | float] = {"method": method, "episodes": len(runs)}
        for name, estimate in estimates_of(runs).items():
            row[name] = "{} [{}, {}]".format(*map(measures[name][1].format, estimate))
        rows.append(row)
    columns = {name: (title, "") for name, (title, _) in measures.items() if name in rows[0]}
    page.table(
        rows, {"method": ("Method", ""), "episodes": ("Episodes", "d"), **columns}, [False] * len(rows)
    )
    page.pictures(_charts(comparison))
    page.heading("Trackability and paths")
    page.pictures(comparison.pictures())
    page.save()


def _episode_rows(comparison: Comparison) -> Iterator[Row]:
    for method, runs in comparison.runs.items():
        for number, run in enumerate(runs):
            row: Row = {"method": method, "episode": number, "outcome": run.outcome, "steps": len(run.errors)}
            cost = {} if run.cost is None else {"total_cost": run.cost}
            yield {**row, "tracking_error": run.tracking_error, **cost}


def _charts(comparison: Comparison) -> Iterator[Picture]:
    methods = comparison.runs.items()
    rates = {method: estimates_of(runs)["success_rate"] for method, runs in methods}
    yield Picture("success", "Success, with 95% intervals", success_plot(rates))
    errors = {method: [run.tracking_error for run in runs] for method, runs in methods}
    label = f"Tracking error ({comparison.unit})"
    yield Picture("tracking-error", "Each episode's tracking error", box_plot(errors, label, "log"))
    costs = {method: [run.cost for run in runs if run.cost is not None] for method, runs in methods}
    if all(costs.values()):
        yield Picture("total-cost", "Each episode's total cost", box_plot(costs, "Total cost", "linear"))
