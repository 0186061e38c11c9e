from contextlib import closing

import pytest

from pilotage_client import Robot
from pilotage_protocol.messages import Hello
from tests.client.bench import BODY, CAMERA, ScriptedService, Wheels
from tests.support.fixtures import name, service  # noqa: F401
from tests.support.waiting import wait_for


@pytest.fixture
def router():
    with closing(ScriptedService()) as scripted:
        yield scripted


@pytest.fixture
def wheels():
    return Wheels()


@pytest.fixture
def make_robot(router, wheels):
    def make(address=router.address, **changes):
        return Robot(address, **{"name": "rover", "body": BODY, "camera": CAMERA, "drive": wheels, **changes})

    return make


@pytest.fixture
def robot(make_robot, router):
    with make_robot() as robot:
        router.expect(Hello)
        wait_for(lambda: robot.connected)
        yield robot
