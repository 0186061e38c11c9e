"""A simulated robot as `pilotage-robot` meets it: a RealSense, and a motor controller on a port."""

import os
import pickle
import shutil
import subprocess
import sysconfig
import threading
import time
from pathlib import Path

import numpy as np

from pilotage.sim.robot import SimulatedRobot
from pilotage_client import Body, Camera, Command
from tests.onboard.firmware import Firmware
from tests.support.robots import ROOM
from tests.support.services import Process
from tests.support.software_camera import COLOUR_LEFT_M

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = Path(sysconfig.get_path("scripts"))
TRACK_M = 0.3
PERIOD_S = 1 / 15
BODY = Body(radius_m=0.2, height_m=0.45, max_speed_mps=0.6, max_turn_radps=1.5)
MOUNTING = {"height_m": 0.38, "forward_m": 0.1, "pitch_rad": 0.22, "roll_rad": 0.03}
DEPTH = Camera(width=424, height=240, fx=212, fy=212, cx=211.5, cy=119.5, **MOUNTING)
COLOUR = Camera(
    width=320, height=180, fx=230.4, fy=230.4, cx=159.5, cy=89.5, left_m=COLOUR_LEFT_M, **MOUNTING
)
START = (1.5, -0.3, 0.0)


def _toml(values):
    return "".join(f"{key} = {value!r}\n" for key, value in values.items())


class Rig:
    """`fault` and `device` (the software camera's arguments) may be changed while it runs."""

    def __init__(self, folder):
        self.folder, self._hidden = folder, folder / ".rig"
        self.robot = SimulatedRobot(ROOM, START, BODY, DEPTH, motion_noise=0)
        self.firmware = Firmware()
        self.fault, self.device = None, {}
        self.wiring = np.eye(2)
        """Takes the wheel speeds that were ordered to the true ones."""
        self._beside = SimulatedRobot(ROOM, START, BODY, COLOUR)
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._hidden.mkdir()
        shutil.copy(CHECKOUT / "examples" / "serial_base.py", folder)
        (self._hidden / "sitecustomize.py").write_text(
            "import sys\n"
            "if '--multiprocessing-fork' in sys.orig_argv:\n"
            "    from tests.support.software_camera import attach\n"
            f"    attach({str(self._hidden)!r})\n"
        )
        self.environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [self._hidden, CHECKOUT]))}

    def __enter__(self):
        self._photograph()
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._ending.set()
        self._thread.join()
        self.firmware.close()

    def configure(self, address, key="address"):
        (self.folder / "robot.toml").write_text(
            f'{key} = "{address}"\n'
            f"[body]\n{_toml(BODY.model_dump(exclude_unset=True))}"
            f"[camera]\n{_toml(MOUNTING)}"
            f"[base]\n{_toml({'adapter': 'serial_base:SerialBase', 'port': self.firmware.port})}"
            f"track_m = {TRACK_M}\n"
        )

    def run(self, *arguments, **options):
        options = {"program": [SCRIPTS / "pilotage-robot"], "stdin": subprocess.DEVNULL} | options
        return Process(*arguments, cwd=self.folder, env=self.environment, **options)

    @property
    def camera_processes(self):
        return [int(line) for line in (self._hidden / "openings").read_text().split()]

    @property
    def was_reset(self):
        return (self._hidden / "was_reset").exists()

    @property
    def is_moving(self):
        return any(self.firmware.orders[-1][1:])

    def _run(self):
        rolled_m, stepped_s, due_s = np.zeros(2), time.monotonic(), 0.0
        while not self._ending.is_set():
            wheels_mps = self.wiring @ self.firmware.orders[-1][1:]
            self.firmware.listen(0.02)
            now_s = time.monotonic()
            left, right = wheels_mps
            self.robot.step(Command((left + right) / 2, 0, (right - left) / TRACK_M), now_s - stepped_s)
            rolled_m, stepped_s = rolled_m + wheels_mps * (now_s - stepped_s), now_s
            self.firmware.say("O {:.4f} {:.4f}\n".format(*rolled_m))
            if now_s >= due_s:
                due_s = max(due_s + PERIOD_S, now_s)
                self._photograph()

    def _photograph(self):
        state = {"captured_ms": time.time() * 1e3, "fault": self.fault, "device": self.device}
        self._beside.pose = self.robot.pose
        state |= {"depth": self.robot.observe()[0], "colour": self._beside.observe()[1]}
        (self._hidden / "draft").write_bytes(pickle.dumps(state))
        (self._hidden / "draft").replace(self._hidden / "state")
