"""Follows docs/first-robot.md. Only the serial port and the service's ports differ from the page."""

import math
import re
import shlex
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.services import ServiceProcess

PAGE = (Path(__file__).parents[2] / "docs" / "first-robot.md").read_text(encoding="utf-8")


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.slow
def test_the_page_gets_a_robot_driving(rig, pytestconfig):
    from tests.onboard.firmware import Firmware
    from tests.onboard.rig import SCRIPTS

    _, *steps = blocks("sh", PAGE)  # the first installs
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
