import numpy as np
import pytest

from pilotage.formats.trackability import TrackabilityTable, write_trackability
from tests.support.rig import Rig
from tests.support.services import Process, ServiceProcess
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


def test_a_served_table_sends_the_robot_round_a_place_that_looks_fine(tmp_path):
    y, x = np.mgrid[-3:3:0.1, -4:5:0.1]
    poor = (abs(x + 0.3) < 0.6) & (y < 0.2)
    error_m = np.where(poor, 0.5, 0.002).astype(np.float32)[None]
    write_trackability(tmp_path / "table", TrackabilityTable(error_m, (-4.0, -3.0), 0.1))
    with ServiceProcess("--trackability", tmp_path / "table") as service, Rig(service, "rover") as rig:
        rig.set_off()
        wait_for(lambda: rig.robot.pose.x > -0.3)
        assert rig.robot.pose.y > 0


def test_a_file_that_is_no_table_is_named_at_the_start(tmp_path):
    (tmp_path / "notes").write_text("hello")
    ports = "--http", "127.0.0.1:0", "--stream", "tcp://127.0.0.1:0"
    with Process("serve", *ports, "--trackability", tmp_path / "notes") as service:
        assert service.finish()[0] == 1
        assert "notes" in service.log and "Traceback" not in service.log
