import csv

import pytest

from pilotage.evaluation.campaign import evaluate_faults
from pilotage.evaluation.filter_aware.experiments import evaluate_filter_aware
from pilotage.sim.hazards import generate_hazard


@pytest.mark.slow
def test_only_filter_aware_control_completes_a_dark_tour(tmp_path):
    scene = generate_hazard(0)
    there_and_back = scene.model_copy(update={"tasks": scene.tasks[:2]})
    methods = evaluate_filter_aware("hazards", there_and_back, report=tmp_path, workers=1)["methods"]
    assert {name: scores["success_rate"] for name, scores in methods.items()} == {
        "plain": 0,
        "slow-down": 0,
        "filter-aware": 1,
    }
    assert methods["plain"]["failures"] == {"tracking_lost": 2} and methods["plain"]["rank_correlation"] > 0
    with (tmp_path / "episodes.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 6


@pytest.mark.slow
def test_a_short_campaign_of_mixed_faults_does_no_harm():
    summary = evaluate_faults(episodes=4, workers=1)
    assert summary["harmed"] == [] and sum(summary["endings"].values()) == 4
    assert 0.1 < summary["stalest_command_s"] < 0.5
