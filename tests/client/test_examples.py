import sys

import pytest

from tests.support.services import Process


@pytest.mark.slow
def test_the_example_program_drives_the_example_robot(service, pytestconfig):
    examples = pytestconfig.rootpath / "examples"
    with Process(examples / "robot_loop.py", service.stream, program=[sys.executable]):
        service.wait_for_status("rover", localised=True, tracking="good")
        with Process(examples / "there_and_back.py", service.url, program=[sys.executable]) as program:
            status, output = program.finish(timeout_s=200)
            assert (status, output[:5]) == (0, "back,"), program.log
    assert [goal["state"] for goal in service.get("rover/goals")] == ["succeeded"] * 2
