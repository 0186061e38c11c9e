import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("tests.support.worlds")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside recordings and scenes. CI must have it."""
    folder = Path(os.environ.get("PILOTAGE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"no outside data in {folder}; set PILOTAGE_DATA")
    return folder
