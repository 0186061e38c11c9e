import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pilotage.cli.main import main
from pilotage.formats.scene import Zone
from pilotage.formats.trackability import read_trackability
from pilotage.planning.margins import MARGIN_M
from pilotage.recordings.tum_text import read_trajectory, write_trajectory
from tests.support.robots import live_robot
from tests.support.services import ServiceProcess
from tests.support.waiting import wait_for
from tests.support.worlds import room
from tests.training.logs import PATCH, write_logs

WITHOUT_TORCH = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
from pilotage.cli.main import main
raise SystemExit(main())
"""


def train(*arguments):
    return main(["train", "trackability", *map(str, arguments)])


def error_at(table, x, y):
    column, row = np.rint(np.subtract((x, y), table.origin_m) / table.cell_m).astype(int)
    return table.error_m[:, row, column]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write_logs(tmp_path_factory.mktemp("logs"))


@pytest.fixture(scope="module")
def trained(logs):
    out = Path(logs[0]).with_name("table.safetensors")
    assert train("--log", *logs, "--out", out, "--headings", 1) == 0
    return out


def test_logs_show_where_tracking_was_lost(trained):
    table = read_trackability(trained)
    assert error_at(table, *PATCH) > MARGIN_M
    assert error_at(table, 1, 1.2) < MARGIN_M / 3 and error_at(table, *PATCH[::-1]) < MARGIN_M / 3
    assert table.notes["source"] == "logs estimate.txt"
    assert "<svg" in Path(f"{trained}.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda stamps_s, poses: (stamps_s + 5000, poses), "one clock"),
        (lambda stamps_s, poses: (stamps_s * 1e3, poses), "in seconds"),
        (lambda stamps_s, poses: (stamps_s, poses * [1, 1, 1, 1000]), "in metres"),
        (lambda stamps_s, poses: (stamps_s, poses[:, [1, 2, 0, 3]]), "z is up"),
    ],
)
def test_a_reference_in_other_units_or_frames_is_refused(logs, tmp_path, capsys, spoil, cause):
    write_trajectory(tmp_path / "wrong.txt", spoil(*read_trajectory(Path(logs[1]))))
    assert train("--log", logs[0], tmp_path / "wrong.txt", "--out", tmp_path / "table") == 1
    assert cause in capsys.readouterr().err


def test_another_kind_of_file_is_not_overwritten(logs, capsys):
    before = Path(logs[0]).read_bytes()
    assert train("--log", *logs, "--out", logs[0]) == 1
    assert "left alone" in capsys.readouterr().err and Path(logs[0]).read_bytes() == before


def test_without_torch_one_line_names_the_extra(logs):
    command = [sys.executable, "-c", WITHOUT_TORCH, "train", "trackability", "--log", *logs]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == "pilotage: learning needs the torch extra: pip install '.[torch]'\n"


@pytest.mark.slow
def test_simulation_finds_the_dark_half_of_a_room(tmp_path, capsys):
    scene = room(bounds=(0, 0, 5, 2)).model_copy(
        update={"zones": (Zone(kind="dark", bounds=(2.5, 0, 5, 2)),)}
    )
    (tmp_path / "room.json").write_text(scene.model_dump_json())
    options = ["--rollouts", 50, "--headings", 4, "--workers", 1, "--json"]
    assert train(tmp_path / "room.json", "--out", tmp_path / "table", *options) == 0
    assert 0.2 < json.loads(capsys.readouterr().out)["poor_share"] < 0.7
    table = read_trackability(tmp_path / "table")
    assert error_at(table, 0.8, 1).mean() < MARGIN_M < error_at(table, 4, 1).mean()


@pytest.mark.slow
def test_the_service_drives_round_the_patch_that_the_logs_showed(trained):
    with (
        ServiceProcess("--trackability", trained) as service,
        live_robot(service, "rover", (-1, -0.3, 0)) as live,
    ):
        service.wait_for_status("rover", reason="no_goal")
        goal, gaps_m = service.post("rover/goals", x=3, y=-0.3), []
        wait_for(
            lambda: gaps_m.append(math.dist(live.robot.pose[:2], PATCH)) or live.robot.pose.x > 2,
            timeout_s=120,
        )
        assert service.wait_for_end("rover", goal)["state"] == "succeeded"
    assert min(gaps_m) > 0.35
    assert live.robot.contacts == 0
