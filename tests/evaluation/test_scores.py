import csv
import math
from xml.etree import ElementTree

import pytest

from pilotage.evaluation.episode import Episode, Trial
from pilotage.evaluation.navigation_report import write_report
from pilotage.evaluation.scores import summary_of
from pilotage.evaluation.statistics import pooled_mean, proportion
from pilotage.sim.houses import generate_house


def episode(**changes):
    fields = {
        "ending": "arrived",
        "contacts": 0,
        "distance_m": 0.3,
        "shortest_m": 4,
        "travelled_m": 5,
        "duration_s": 10,
        "lost_frames": 0,
        "held_s": {"guard": 0.3},
        "truth": [(0, 0, math.pi - 0.01), (1, 0, 0)],
        "estimate": [(0, 0, -math.pi + 0.01), (1.03, 0.04, 0)],
        "clearance_m": [0.33, 0.35],
    }
    return Episode(**fields | changes)


EPISODES = [
    episode(),
    episode(travelled_m=3.7),
    episode(contacts=2),
    episode(distance_m=0.41),
    episode(
        ending="timed_out",
        distance_m=0.1,
        truth=[(0, 0, 0)] * 8,
        estimate=[(0, 0, 0)] * 8,
        clearance_m=[1] * 8,
    ),
]


def test_the_summary_follows_the_definitions():
    summary = summary_of(EPISODES)
    assert summary.pop("failures") == {"contact": 1, "false_success": 1, "timed_out": 1}
    assert all(low <= summary[name] <= high for name, (low, high) in summary.pop("ci95").items())
    assert summary == pytest.approx(
        {
            "tasks": 5,
            "success_rate": 0.4,
            "spl": (0.8 + 1) / 5,
            "collisions": 1,
            "false_successes": 1,
            "location_error_m": 4 * 0.05 / 16,
            "angle_error_deg": 4 * math.degrees(0.02) / 16,
            "violation_rate": 4 / 16,
            "duration_s": 10,
        }
    )


def test_intervals_agree_with_their_formulae():
    assert proportion(160, 160) == pytest.approx((1, 160 / (160 + 1.96**2), 1), abs=1e-4)
    assert pooled_mean([-1, 1] * 200, 1) == pytest.approx((0, -1.96 / 20, 1.96 / 20), abs=0.01)


def test_the_report_stands_alone_and_names_stay_text(tmp_path):
    name = '=1+1"><script>$x^$/../é'
    house = generate_house(0).model_copy(update={"name": name})
    trials = [
        Trial(scene=house, task_number=number, seed=0, controller="mpc", odometry=False)
        for number in range(5)
    ]
    write_report(tmp_path, trials, EPISODES)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    plots = list(tmp_path.glob("*.svg"))
    assert "<script" not in page and "&lt;script&gt;$x^$/../é" in page and "40.0%" in page
    assert page.count(' src="') == page.count(' src="data:image/svg+xml') == len(plots) == 6 + 1 + 3
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in plots)
    with (tmp_path / "episodes.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["outcome"] for row in rows] == ["arrived", "arrived", "contact", "false_success", "timed_out"]
    assert rows[0]["scene"] == f"'{name}"
