"""Import these into a folder's conftest.py."""

import secrets

import pytest

from tests.support.robots import Peer, images
from tests.support.services import ServiceThread


@pytest.fixture(scope="module")
def service():
    images()  # Compiles the renderer now, not while a robot is due to speak.
    with ServiceThread(max_robots=100) as running:
        yield running


@pytest.fixture
def name():
    """Tests share a service, so each has a robot of its own."""
    return f"robot-{secrets.token_hex(3)}"


@pytest.fixture
def peer(service, name):
    with Peer(service, name) as connected:
        assert connected.hello().type == "welcome"
        yield connected
