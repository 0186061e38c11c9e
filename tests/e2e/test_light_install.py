"""What a robot's computer gets from pip, in an empty environment outside the checkout."""

import json
import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
IMPORT_EVERYTHING = """
import importlib, pkgutil, pilotage_client
from pilotage_client import AsyncClient, Client, PilotageError, Robot
for module in pkgutil.walk_packages(pilotage_client.__path__, "pilotage_client."):
    try:
        importlib.import_module(module.name)
    except PilotageError as error:
        assert "`realsense` extra" in str(error)
"""


@pytest.mark.slow
def test_the_robots_install_is_light_and_whole(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": tmp_path / "env"}))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def run(program, *arguments, status=0):
        done = subprocess.run(
            [scripts / program, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    url = f"git+file://localhost/{CHECKOUT.as_posix().lstrip('/')}#subdirectory=clients"
    run("pip", "install", "--no-compile", url)
    installed = {entry["name"].lower() for entry in json.loads(run("pip", "list", "--format=json").stdout)}
    assert "pilotage-client" in installed
    assert not installed & {"pilotage", "numba", "llvmlite", "torch", "fastapi", "scipy", "matplotlib"}
    run("python", "-c", IMPORT_EVERYTHING)
    (complaint,) = run("pilotage-robot", "check", status=1).stderr.splitlines()
    assert "install the `realsense` extra" in complaint
