import functools
import json
from pathlib import Path

import pytest
from mcap.writer import Writer

from pilotage.cli.main import main
from pilotage.controllers.interface import NoSafeMotion
from pilotage.controllers.registry import CONTROLLERS
from pilotage.core.orders import Link, SwitchController
from pilotage.evaluation.slam import slam
from pilotage.lockstep.recorder import recording
from pilotage.lockstep.replay import command_difference, replay_file
from pilotage.lockstep.simulation import Simulation
from pilotage.recordings.drive_file import DriveFile
from pilotage.sim.robot import SimulatedRobot
from pilotage.sim.standard import STANDARD_BODY
from pilotage_protocol.errors import PilotageError
from pilotage_protocol.plan import Command, Plan
from tests.support.robots import ROOM


def test_a_drive_replays_to_the_same_commands(drive, capsys):
    assert main(["replay", str(drive.path), "--json"]) == 0
    moving = sum(plan.moves for plan in drive.plans)
    assert moving > 20
    assert json.loads(capsys.readouterr().out) == {
        "runs": 1,
        "frames": len(drive.samples),
        "moving_plans": moving,
        "max_command_difference": 0,
        "complete": True,
    }


@pytest.fixture
def timid(monkeypatch):
    """The name of a controller that never moves."""

    class Timid:
        filter_aware = False

        def plan(self, situation):
            return NoSafeMotion()

    monkeypatch.setitem(CONTROLLERS, "timid", Timid)
    return "timid"


def test_another_controller_gives_other_commands(drive, timid):
    result = replay_file(drive.path, controller=timid)
    assert result["frames"] == len(drive.samples) and result["max_command_difference"] > 0.01


def test_the_difference_is_that_of_what_the_wheels_would_get():
    def difference(first, second):
        plans = (Plan(frame_stamp_ns=7, knots=tuple(map(Command, speeds))) for speeds in (first, second))
        return command_difference(*plans, STANDARD_BODY)

    assert difference([0.1, 0.3, 0.1], [0.1]) == pytest.approx(0.2)
    assert difference([], [0.1, 0.25]) == pytest.approx(0.25)
    assert difference([], [0.0]) == 0
    assert difference([0.1] * 6 + [0.3], [0.1]) == 0, "the plan has expired by then"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Two robots at once. One switches its controller, and the other restarts."""
    path = tmp_path_factory.mktemp("fleet") / "fleet.mcap"
    with recording(path) as journal:

        def start(name, y):
            simulation = Simulation(SimulatedRobot(ROOM, (0, y, 0)), journal=functools.partial(journal, name))
            if name == "b" and y < 0:
                second.order(Link(False))  # as the service does, after the new navigator is made
                simulation.order(Link(True))
            simulation.submit(2, y)
            return simulation

        first, second = start("a", 0), start("b", 0.2)
        for step in range(4):
            if step == 2:
                first.order(SwitchController("mpc"))
                second = start("b", -0.5)
            first.run(0.3)
            second.run(0.3)
    return path


def test_robots_and_restarts_replay_apart(fleet):
    both, one = replay_file(fleet), replay_file(fleet, robot="b")
    assert (both["runs"], both["frames"], both["max_command_difference"]) == (3, 24, 0)
    assert (one["runs"], one["frames"], one["max_command_difference"]) == (2, 12, 0)
    assert both["moving_plans"] > one["moving_plans"] > 0
    with pytest.raises(PilotageError, match="its robots are a, b"):
        replay_file(fleet, robot="c")


def test_a_controller_on_trial_is_not_switched_away(tmp_path, timid):
    with recording(tmp_path / "drive.mcap") as journal:
        simulation = Simulation(SimulatedRobot(ROOM, (0, 0, 0)), journal=functools.partial(journal, "a"))
        simulation.order(SwitchController(timid))
        simulation.submit(2, 0)
        simulation.run(1)
    assert replay_file(tmp_path / "drive.mcap")["max_command_difference"] == 0
    assert replay_file(tmp_path / "drive.mcap", controller="mpc")["max_command_difference"] > 0.01


def test_slam_asks_which_run(fleet):
    with pytest.raises(PilotageError, match=r"--run from 1 \(a, 12 frames\), 2 \(b, 6 frames\), 3 \(b"):
        slam(fleet)
    assert [slam(fleet, run=run)["frames"] for run in (1, 2, 3)] == [12, 6, 6]
    with pytest.raises(PilotageError, match="takes no --depth-scale"):
        slam(fleet, run=1, depth_scale=1000)


def test_slam_is_scored_against_the_reference_poses(drive):
    result = slam(drive.path)
    assert result["frames"] == result["colour_frames"] == len(drive.samples) and result["ate_m"] < 0.02


def test_a_file_cut_anywhere_gives_a_beginning_of_the_journal(drive, tmp_path):
    content, path = drive.path.read_bytes(), tmp_path / "cut.mcap"
    whole, lengths = [record.fields for record in DriveFile(drive.path)], []
    for size in (*range(200, len(content), len(content) // 7), len(content) - 1):
        for padding in (b"", bytes(4096)):  # A loss of power may leave zeros.
            path.write_bytes(content[:size] + padding)
            entries = [record.fields for record in DriveFile(path)]
            assert entries == whole[: len(entries)]
        lengths.append(len(entries))
    assert lengths == sorted(lengths) and lengths[0] == 0 and lengths[-1] == len(whole)
    path.write_bytes(content[: len(content) * 2 // 3])
    result = replay_file(path)
    assert 0 < result["frames"] < len(drive.samples)
    assert (result["complete"], result["max_command_difference"]) == (False, 0)


def test_bad_files_name_their_cause(drive, tmp_path):
    content, path = bytearray(drive.path.read_bytes()), tmp_path / "bad.mcap"
    with pytest.raises(PilotageError, match="cannot read"):
        replay_file(path)
    content[len(content) // 2 : len(content) // 2 + 100] = bytes(100)
    for bad, cause in ((b"", "was not made by"), (b"some text" * 9, "was not made by"), (content, "damaged")):
        path.write_bytes(bad)
        with pytest.raises(PilotageError, match=cause):
            replay_file(path)
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_metadata("pilotage", {"format": "2"})
        writer.finish()
    with pytest.raises(PilotageError, match="upgrade"):
        replay_file(path)
    with pytest.raises(PilotageError, match="no controller 'best'"):
        replay_file(drive.path, controller="best")


def test_a_recording_in_the_first_format_still_opens():
    """Never record this file again: it stands for those that users have. It holds every order of its day."""
    path = Path(__file__).with_name("format-1.mcap")
    result = replay_file(path)
    assert (result["runs"], result["frames"]) == (1, 4)
    assert slam(path)["colour_frames"] == 4
