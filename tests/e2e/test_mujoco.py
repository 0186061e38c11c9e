"""`pilotage sim --physics mujoco`, driven over real sockets and judged by where it truly ends."""

import math
import re
import signal
import sys

import pytest

import tests.support.second_simulator  # noqa: F401
from tests.support.robots import ROOM
from tests.support.services import Process


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_it_drives_round_a_post_to_its_goal(service, name, tmp_path):
    (scene := tmp_path / "room.json").write_text(ROOM.model_dump_json())
    with Process("sim", scene, "--physics", "mujoco", "--connect", service.stream, "--name", name) as sim:
        sim.wait_for_line("starts at")
        service.wait_for_status(name, reason="no_goal")
        ended = service.wait_for_end(name, service.post(f"{name}/goals", x=2.4, y=1.2))
        assert (ended["state"], ended["reason"]) == ("succeeded", "arrived")
        sim.process.send_signal(signal.SIGINT)
        assert sim.finish() == (0, "")
        x, y = re.search(r"ended at \((\S+), (\S+)\) after 0 collisions\s*$", sim.log).groups()
        assert math.dist((float(x), float(y)), (2.4, 1.2)) < 0.3
