"""Follows docs/first-robot.md. Only the serial port and the service's ports differ from the page."""

import json
import math
import re
import shlex
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.services import ServiceProcess, ServiceThread

PAGE = (Path(__file__).parents[2] / "docs" / "first-robot.md").read_text(encoding="utf-8")


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.slow
def test_the_page_gets_a_robot_driving(rig, pytestconfig):
    from tests.onboard.firmware import Firmware
    from tests.onboard.rig import SCRIPTS

    _, *steps, _ = blocks("sh", PAGE)  # the first installs, and the last is for another computer
    commands = [shlex.split(line, comments=True) for step in steps for line in step.splitlines()]
    with ExitStack() as terminals:
        for program, *arguments in commands:
            match program, *arguments:
                case "pilotage", "serve":
                    service = terminals.enter_context(ServiceProcess())
                    settings = blocks("toml", PAGE)[0].replace("/dev/ttyACM0", rig.firmware.port)
                    (rig.folder / "robot.toml").write_text(f'address = "{service.stream}"\n{settings}')
                case "cp", source, target:
                    shutil.copy(pytestconfig.rootpath / source, rig.folder / target)
                case "pilotage-robot", "check":
                    terminal = terminals.enter_context(closing(Firmware()))
                    keyboard = terminals.enter_context(Path(terminal.port).open())
                    check = terminals.enter_context(rig.run(*arguments, stdin=keyboard))
                    terminal.say("yes\n")
                    status, output = check.finish()
                    assert (status, output.splitlines()[-1].split()[0]) == (0, "ready")
                    goal = rig.robot.pose.moved(1, 0, 0)
                case "pilotage-robot", "realsense":
                    terminals.enter_context(rig.run(*arguments))
                    service.wait_for_status("rover", connected=True, localised=True, tracking="good")
                case _:
                    with rig.run(*arguments, "--url", service.url, program=[SCRIPTS / program]) as command:
                        assert command.finish(120)[0] == 0
    assert math.dist(rig.robot.pose[:2], goal[:2]) < 0.2
    assert rig.robot.contacts == 0


@pytest.mark.slow
def test_the_page_pairs_a_robot_with_a_secure_service(rig, tmp_path):
    from tests.onboard.rig import SCRIPTS

    serve, pair = blocks("sh", PAGE)[-1].splitlines()
    assert serve == "pilotage serve --stream tcp://0.0.0.0:5555"  # `secure` does the same on loopback

    def output_of(*arguments):
        with rig.run(
            *arguments, "--url", service.url, "--data", tmp_path, program=[SCRIPTS / "pilotage"]
        ) as run:
            return run.finish()[1]

    with ServiceThread(secure=True, data_dir=tmp_path) as service:
        rig.configure(
            output_of(*pair.replace("laptop.local", "127.0.0.1").split()[1:]).strip(), key="pairing"
        )
        with rig.run("check") as check:
            assert check.finish()[0] == 0
        with rig.run("realsense") as robot:
            robot.wait_for_line(": connected")
            assert json.loads(output_of("status", "--robot", "rover", "--json"))["connected"]
