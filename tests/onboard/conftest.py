import pytest

from tests.support.fixtures import service  # noqa: F401


@pytest.fixture
def rig(tmp_path):
    from tests.onboard.rig import Rig  # skips the test where pyrealsense2 is missing

    with Rig(tmp_path) as running:
        yield running
