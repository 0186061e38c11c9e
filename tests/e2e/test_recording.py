"""`pilotage serve --record`, with a live robot."""

import json

import pytest
from mcap.reader import SeekingReader

from pilotage.lockstep.replay import replay_file
from tests.support.robots import Peer, images, live_robot
from tests.support.services import Process, ServiceProcess
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


def test_a_live_drive_replays_to_the_same_commands(tmp_path):
    path = tmp_path / "drive.mcap"
    with ServiceProcess("--record", path) as service:
        for run_id in ("first", "second"):
            with Peer(service, "parked", run_id) as parked:
                wait_for(lambda: parked.hello().type == "welcome")
                parked.frame()
                service.wait_for_status("parked", tracking="good")
        with live_robot(service, "rover"):
            service.wait_for_status("rover", tracking="good")
            goal = service.post("rover/goals", x=0.8, y=-0.2)
            assert service.wait_for_end("rover", goal)["state"] == "succeeded"
        service.process.terminate()
        assert service.finish()[0] == 0
    with Process("replay", path, "--json") as replay:
        status, output = replay.finish(120)
    result = json.loads(output)
    assert (status, result["runs"], result["complete"]) == (0, 3, True)
    assert result["frames"] > result["moving_plans"] > 10 and result["max_command_difference"] <= 1e-4
    with path.open("rb") as file:
        stored = [message.data for *_, message in SeekingReader(file).iter_messages("/parked/colour")]
    assert len(stored) == 2 and all(images()[1] in data for data in stored), "as it came on the wire"


def test_a_crash_leaves_a_recording_that_replays_and_is_not_overwritten(tmp_path):
    path = tmp_path / "drive.mcap"
    with ServiceProcess("--record", path) as service, live_robot(service, "rover"):
        service.wait_for_status("rover", tracking="good")
        service.post("rover/goals", x=3, y=0)
        service.wait_for_status("rover", state="driving")
        size = path.stat().st_size
        wait_for(lambda: path.stat().st_size > size + 10**6)
        service.process.kill()
        service.finish()
    content, result = path.read_bytes(), replay_file(path)
    assert result["moving_plans"] and not result["complete"] and result["max_command_difference"] <= 1e-4
    with Process(
        "serve", "--http", "127.0.0.1:0", "--stream", "tcp://127.0.0.1:0", "--record", path
    ) as again:
        assert again.finish()[0] == 1 and "exists" in again.log
    assert path.read_bytes() == content


def test_the_robot_arrives_though_the_file_can_grow_no_more(tmp_path):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("limiting another process's files needs Linux")
    path = tmp_path / "drive.mcap"
    with ServiceProcess("--record", path) as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (2 * 10**6, 2 * 10**6))
        with live_robot(service, "rover"):
            service.wait_for_status("rover", tracking="good")
            goal = service.post("rover/goals", x=1.2, y=-0.2)
            service.wait_for_line("the robots carry on: File too large")
            assert service.wait_for_end("rover", goal)["state"] == "succeeded"
    result = replay_file(path)
    assert result["frames"] and not result["complete"] and result["max_command_difference"] <= 1e-4
