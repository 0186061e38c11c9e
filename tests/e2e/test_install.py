"""What a user gets from pip, in an empty environment outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.services import Process

CHECKOUT = Path(__file__).parents[2]


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, CHECKOUT], check=True
    )
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"pilotage @ git+file://localhost/{CHECKOUT.as_posix().lstrip('/')}"


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_demo_reaches_a_goal(source, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": tmp_path / "env"}))
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PILOTAGE"))
    }
    options = {"cwd": tmp_path, "env": environment | {"PILOTAGE_CACHE": str(tmp_path / "cache")}}
    subprocess.run(
        [scripts / "pip", "install", "--quiet", "--no-compile", source(tmp_path)], check=True, **options
    )
    with Process(
        "demo", "--goals", 1, "--json", "--http", "127.0.0.1:0", program=[scripts / "pilotage"], **options
    ) as demo:
        status, output = demo.finish(timeout_s=400)
        assert (status, json.loads(output)) == (0, {"goals": 1, "reached": 1, "collisions": 0})
