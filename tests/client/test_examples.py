import sys

import pytest

from tests.support.services import Process
from tests.support.waiting import wait_for


@pytest.mark.slow
def test_the_example_program_drives_the_example_robot(service, pytestconfig):
    examples = pytestconfig.rootpath / "examples"
    with Process(examples / "robot_loop.py", service.stream, program=[sys.executable]):
        service.wait_for_status("rover", localised=True, tracking="good")
        with Process(examples / "there_and_back.py", service.url, program=[sys.executable]) as program:
            try:
                wait_for(lambda: program.process.poll() is not None, timeout_s=120)
            finally:
                print(service.get("rover"))  # shown on a failure: says what held the robot back
            status, output = program.finish()
            assert (status, output[:5]) == (0, "back,")
    assert [goal["state"] for goal in service.get("rover/goals")] == ["succeeded"] * 2
