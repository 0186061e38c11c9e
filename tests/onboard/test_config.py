"""`robot.toml` and the adapter that it names."""

import math
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from pilotage_client import Command, PilotageError
from pilotage_client.cli.main import main
from pilotage_client.onboard.base import Base, open_base
from pilotage_client.onboard.config import BaseConfig, parse_config, read_text
from pilotage_client.onboard.editing import STARTER, update

FILE = """\
name = "rover"  # mine

[body]
radius_m = 0.2
height_m = 0.45
max_speed_mps = 0.3
max_turn_radps = 1

[camera]
height_m = 0.4  # by eye
pitch_rad = 0.1

[base]
adapter = "wheels:Wheels"
"""


def read(path):
    return parse_config(read_text(path), path)


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("wheels", None)


def test_a_file_from_windows_is_read_and_updated_with_its_comments(tmp_path):
    clean, windows = tmp_path / "clean.toml", tmp_path / "windows.toml"
    clean.write_text(FILE)
    windows.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert read(windows) == read(clean)
    update(windows, "camera", height_m=0.38, roll_rad=0.01)
    assert "height_m = 0.38  # by eye" in windows.read_text()
    assert read(windows).camera.roll_rad == 0.01
    assert read(windows).base == read(clean).base


def test_the_starter_is_valid_once_its_signs_are_taken_away():
    filled = STARTER.partition("signs.")[2].replace("\n# ", "\n")
    config = parse_config(filled, Path("robot.toml"))
    assert (config.body.radius_m, config.base.adapter) == (0.2, "serial_base:SerialBase")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius_m = 0.2", "radius_m = 20", "body.radius_m: Input should be less than or equal to 1.5"),
        ("radius_m = 0.2", "radius_m = 0,2", "is not TOML"),
        ("pitch_rad = 0.1", "pitch_rad = 10", "camera.pitch_rad"),
        ("pitch_rad = 0.1", "pitch = 0.1", "camera.pitch: Extra inputs"),
        ("pitch_rad = 0.1", "", "run `pilotage-robot check`"),
        ("wheels:Wheels", "wheels.py", "module:Class"),
        ("wheels:Wheels", "no_such_wheels:Wheels", "No module named 'no_such_wheels'"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, capsys, monkeypatch, old, new, message):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "robot.toml").write_text(FILE.replace(old, new))
    assert main(["realsense", "--config", str(tmp_path / "robot.toml")]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_an_adapter_gets_its_options_then_zeros_and_is_closed(tmp_path):
    (tmp_path / "wheels.py").write_text(
        "class Wheels:\n"
        "    def __init__(self, log): self.drive = log.append; self.close = lambda: log.append('closed')\n"
    )
    log = []
    with open_base(BaseConfig(adapter="wheels:Wheels", log=log), tmp_path) as base:
        assert base.odometry_at(0) is None
    assert log == [Command(), "closed"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def drive(self, command): 1 / 0", r"ZeroDivisionError.*wheels.py, line 2"),
        ("async def drive(self, command): pass", "not an async one"),
        ("pass", "no attribute 'drive'"),
    ],
)
def test_a_broken_adapter_is_named(tmp_path, body, message):
    (tmp_path / "wheels.py").write_text(f"class Wheels:\n    {body}\n")
    with (
        pytest.raises(PilotageError, match=message),
        open_base(BaseConfig(adapter="wheels:Wheels"), tmp_path),
    ):
        pass


def test_odometry_is_read_back_to_the_frames_time(monkeypatch):
    poses, stamps_ns = iter([(0, 0, 3.0), (1, 2, -3.0)]), iter([1000, 2000])
    monkeypatch.setattr(
        "pilotage_client.onboard.base.time", SimpleNamespace(monotonic_ns=lambda: next(stamps_ns))
    )
    base = Base(SimpleNamespace(drive=None, odometry=lambda: next(poses)))
    base.odometry_at(0)
    assert base.odometry_at(1250) == pytest.approx((0.25, 0.5, 3 + (math.tau - 6) / 4))


@pytest.mark.parametrize("reading", [(0, 0), (0, math.nan, 0), "here"])
def test_unusable_odometry_is_an_error(reading):
    with pytest.raises(PilotageError, match="the base's odometry failed"):
        Base(SimpleNamespace(drive=None, odometry=lambda: reading)).odometry_at(time.monotonic_ns())
