"""Whatever the disk does, the robot drives on and the file opens."""

import errno
import functools
import os
import threading

import pytest

from pilotage.lockstep.recorder import recording
from pilotage.lockstep.replay import replay_file
from pilotage.lockstep.simulation import Simulation
from pilotage.recordings import spool
from pilotage.recordings.drive_file import DriveFile
from pilotage.sim.robot import SimulatedRobot
from pilotage_protocol.errors import PilotageError
from tests.support.robots import ROOM
from tests.support.waiting import wait_for


def driving(journal):
    simulation = Simulation(SimulatedRobot(ROOM, (0, 0, 0)), journal=functools.partial(journal, "rover"))
    simulation.submit(2, 0)
    return simulation


def test_an_existing_file_is_left_alone(tmp_path):
    (tmp_path / "drive.mcap").write_text("precious")
    with pytest.raises(PilotageError, match="exists"), recording(tmp_path / "drive.mcap"):
        pass
    assert (tmp_path / "drive.mcap").read_text() == "precious"
    with pytest.raises(PilotageError, match="cannot record"), recording(tmp_path / "missing" / "drive.mcap"):
        pass


def test_a_folder_gets_a_new_private_file(tmp_path):
    with recording(tmp_path):
        pass
    (path,) = tmp_path.glob("drive-*.mcap")
    assert DriveFile(path).complete and (os.name == "nt" or path.stat().st_mode & 0o077 == 0)
    with pytest.raises(PilotageError, match="no frames"):
        replay_file(path)


def test_only_a_service_that_never_started_leaves_no_file(tmp_path):
    with pytest.raises(KeyError), recording(tmp_path / "empty.mcap"):
        raise KeyError
    with pytest.raises(KeyError), recording(tmp_path / "kept.mcap") as journal:
        driving(journal).run(0.2)
        raise KeyError
    assert [path.name for path in tmp_path.iterdir()] == ["kept.mcap"]


def test_a_stuck_disk_stops_the_recording_and_holds_nothing_up(tmp_path, monkeypatch, caplog):
    freed = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda descriptor: freed.wait())
    monkeypatch.setattr(spool, "PERIOD_S", 0)
    monkeypatch.setattr(spool, "MAX_BACKLOG_BYTES", 2 * 10**6)
    with recording(tmp_path / "drive.mcap") as journal:
        simulation = driving(journal)
        simulation.run(2)
        freed.set()
    assert simulation.onboard.command.forward_mps > 0 and caplog.text.count("does not keep up") == 1
    result = replay_file(tmp_path / "drive.mcap")
    assert 0 < result["frames"] < 20 and result["max_command_difference"] == 0


@pytest.mark.parametrize("warned", [True, False])
def test_a_full_disk_stops_the_recording(tmp_path, monkeypatch, caplog, warned):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "drive.mcap"
    with recording(path) as journal:
        simulation = driving(journal)
        simulation.run(0.5)
        wait_for(lambda: path.stat().st_size > 10**5)
        monkeypatch.setattr(*((spool, "RESERVE_BYTES", 10**18) if warned else (os, "fsync", fail)))
        wait_for(lambda: "the robots carry on" in caplog.text)
        simulation.run(1)
    assert ("MB free" if warned else "No space left") in caplog.text
    assert simulation.onboard.command.forward_mps > 0
    result = replay_file(path)
    assert 0 < result["frames"] <= 5 and result["complete"] == warned
