import csv
import json

import numpy as np
import pytest

from pilotage.cli.main import main
from pilotage.evaluation.filter_aware import arm, camera_systems, dark_zone, small_systems
from pilotage.evaluation.filter_aware.comparison import Run, summary_of
from pilotage.evaluation.filter_aware.experiments import evaluate_filter_aware
from pilotage.planning.state_table import StateTable


def test_the_tracking_error_is_a_root_mean_square_over_all_steps():
    runs = [
        Run(outcome=outcome, path=(), errors=errors, plans=5, planning_s=0.5)
        for outcome, errors in [("arrived", (1, 1, 1)), ("contact", (5,))]
    ]
    summary = summary_of(runs)
    assert (summary["tracking_error"], summary["success_rate"], summary["plan_hz"]) == (7**0.5, 0.5, 10)
    assert (summary["ci95"]["tracking_error"], summary["failures"]) == ([1, 5], {"contact": 1})


def test_the_point_passes_doors_but_no_wall():
    random, west = np.random.default_rng(0), np.array([-1, 0], np.float32)
    for y, passes in [(0.35, False), (0.5, True)]:
        after = dark_zone.SYSTEM.advance(np.tile((0.61, y), (500, 1)), west, random)
        assert np.mean(after[:, 0] < 0.6) > 0.8 if passes else (after[:, 0] >= 0.6).all()


def test_the_arm_is_blind_when_any_point_of_it_is_in_the_left_half():
    angles = np.random.default_rng(0).uniform(-3, 3, (500, 2))
    upper, lower = (np.outer(np.cos(angle), np.linspace(0, 1, 20)) for angle in angles.cumsum(axis=1).T)
    points_x = np.hstack([0.1 * upper, 0.1 * upper[:, -1:] + 0.11 * lower])
    np.testing.assert_array_equal(arm.is_blind(angles), points_x.min(axis=1) < -0.02)


def test_feature_counts_take_the_critics_errors_by_rank():
    errors, counts = (StateTable((), np.array(cells)) for cells in ([[1, 7], [3, 2]], [[0, 50], [90, 4]]))
    assert camera_systems.on_scale_of(errors, counts).values.tolist() == [[7, 2], [1, 3]]


def test_going_round_the_dark_zone_halves_the_error(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(small_systems, "_TRAINING_ROLLOUTS", 700)
    options = ["--episodes", "20", "--seed", "3", "--workers", "1", "--json", "--report", str(tmp_path)]
    assert main(["eval", "filter-aware", "dark-zone", *options]) == 0
    easy, plain, aware = json.loads(capsys.readouterr().out)["methods"].values()
    assert max(easy["tracking_error"], aware["tracking_error"]) < plain["tracking_error"] / 2
    assert aware["success_rate"] >= 0.9
    assert len(list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))) == 60
    assert (tmp_path / "paths-filter-aware.svg").exists()


@pytest.mark.slow
def test_the_arm_keeps_track_by_staying_in_sight(tmp_path, monkeypatch):
    monkeypatch.setattr(small_systems, "_TRAINING_ROLLOUTS", 700)
    methods = evaluate_filter_aware("arm", episodes=15, seed=3, workers=1, report=tmp_path)["methods"]
    assert methods["filter-aware"]["tracking_error"] < methods["plain"]["tracking_error"] / 2
    assert (tmp_path / "total-cost.svg").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("experiment", "baseline"), [("corridors", "easy"), ("orbit", "orb")])
def test_a_short_survey_is_enough_to_finish_the_course(tmp_path, monkeypatch, experiment, baseline):
    monkeypatch.setattr(camera_systems, "_ROLLOUTS", 30)
    methods = evaluate_filter_aware(experiment, episodes=1, seed=3, workers=1, report=tmp_path)["methods"]
    assert set(methods) == {baseline, "plain", "filter-aware"}
    assert methods["filter-aware"]["success_rate"] == 1
    assert (tmp_path / "table-filter-aware.svg").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["darkzone"], "dark-zone, corridors"),
        (["arm", "--odometry"], "no odometry"),
        (["orbit", "house.json"], "no scenes"),
        (["hazards", "--episodes", "0"], "episodes"),
        (["arm", "--seed", "-1"], "seed"),
    ],
)
def test_what_does_not_apply_is_refused(capsys, arguments, cause):
    assert main(["eval", "filter-aware", *arguments]) == 1
    assert cause in capsys.readouterr().err
