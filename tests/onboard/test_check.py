"""`pilotage-robot check` as a process."""

import json
import socket
import tomllib

import numpy as np
import pytest

from tests.support.waiting import wait_for


def check(rig, *arguments):
    with rig.run("check", "--json", *arguments) as process:
        status, output = process.finish()
    return status, json.loads(output)


def test_it_starts_a_file_and_says_what_is_missing(rig):
    status, result = check(rig)
    assert (status, result["problems"]) == (1, ["fill in [body] and [base] in robot.toml, then check again"])
    written = tomllib.loads((rig.folder / "robot.toml").read_text())["camera"]
    for name in ("height_m", "pitch_rad", "roll_rad"):
        assert written[name] == pytest.approx(getattr(rig.robot.camera, name), abs=0.004)
    assert (rig.folder / "robot.toml").stat().st_mode & 0o077 == 0


def test_without_consent_it_measures_the_link_and_leaves_the_base_alone(rig, service):
    rig.configure(service.stream)
    status, result = check(rig, "--tape-height", 0.38)
    assert (status, result["problems"]) == (0, [])
    assert result["measured_depth_scale_m"] == pytest.approx(0.001, rel=0.01)
    assert result["round_trip_s"] > 0
    assert 20_000 < result["bits_per_s"] / 8 / result["frames_per_s"] < 200_000
    assert len(rig.firmware.orders) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "the body's height_m is only 0.45"), (["--tape-height", 0.38], "its height as 0.7")],
)
def test_a_wrong_depth_scale_is_named_and_not_saved(rig, service, arguments, message):
    rig.configure(service.stream)
    before = (rig.folder / "robot.toml").read_text()
    rig.device = {"depth_scale_m": 0.002}
    status, result = check(rig, "--move", *arguments)
    assert status == 1
    assert message in result["problems"][0]
    assert (rig.folder / "robot.toml").read_text() == before
    assert len(rig.firmware.orders) == 1


@pytest.mark.slow
def test_swapped_wheels_are_named_and_the_robot_will_not_drive(rig):
    rig.wiring = np.array([[0, 1], [1, 0]])
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rig.configure(f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        status, result = check(rig, "--move")
    link, base = result["problems"]
    assert status == 1
    assert "is `pilotage serve` running" in link
    assert "are left and right swapped?" in base
    assert -0.35 < rig.robot.pose.yaw < -0.09
    orders = len(rig.firmware.orders)
    with rig.run("realsense") as process:
        assert process.finish()[0] == 1
        assert "failed its move check" in process.log
    assert len(rig.firmware.orders) == orders


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["", "y"])
def test_at_a_terminal_it_asks_before_moving(rig, service, answer):
    from tests.onboard.firmware import Firmware

    rig.configure(service.stream)
    terminal = Firmware()
    with open(terminal.port) as keyboard, rig.run("check", stdin=keyboard) as process:  # noqa: PTH123
        process.wait_for_line(r"Move now\?")
        assert len(rig.firmware.orders) == 1
        terminal.say(f"{answer}\n")
        if answer:
            wait_for(lambda: rig.is_moving)
            process.process.terminate()
        process.finish()
    terminal.close()
    wait_for(lambda: not rig.is_moving)
    assert (len(rig.firmware.orders) > 1) == bool(answer)
    record = tomllib.loads((rig.folder / "robot.toml").read_text()).get("check")
    assert record == ({"move": "failed"} if answer else None), "a move that was broken off has not passed"
