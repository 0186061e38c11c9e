"""`pilotage serve` in a process of its own, on free ports, for the benchmarks that go through sockets."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

from pilotage_client import Client
from pilotage_client.client import RemoteRobot

POLL_S = 0.01


class LiveService:
    """Entered once it is ready. `peak_memory_mb` and `cpu_s` are known after it has ended."""

    def __init__(self, cache: Path | None = None, record: bool = False) -> None:
        self._record = record
        self._environment = os.environ | ({"PILOTAGE_CACHE": str(cache)} if cache else {})

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory()
        log_file = Path(self._folder.name) / "log"
        ports = ["--http", "127.0.0.1:0", "--stream", "tcp://127.0.0.1:0"]
        started_s = time.perf_counter()
        with log_file.open("wb") as log:
            command = [sys.executable, "-m", "pilotage", "serve", *ports]
            command += ["--record", self._folder.name] if self._record else []
            self._process = subprocess.Popen(command, stderr=log, env=self._environment)
        while not (
            match := re.search(r"HTTP on (\S+), robots on (\S+)\n.*INFO ready", log_file.read_text(), re.S)
        ):
            if self._process.poll() is not None:
                raise SystemExit(log_file.read_text())
            time.sleep(POLL_S)
        self.ready_s = time.perf_counter() - started_s
        self.url, self.stream = match.groups()
        self.client = Client(self.url)
        return self

    def __exit__(self, *exception: object) -> None:
        self.client.close()
        self._process.terminate()
        _, _, usage = os.wait4(self._process.pid, 0)
        self.peak_memory_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        self.cpu_s = usage.ru_utime + usage.ru_stime
        self._folder.cleanup()

    def robot(self, name: str) -> RemoteRobot:
        """Once it is connected and has a pose."""
        deadline_s = time.monotonic() + 60
        while not any(
            status.name == name and status.connected and status.pose for status in self.client.robots()
        ):
            if time.monotonic() > deadline_s:
                raise SystemExit(f"{name} never connected")
            time.sleep(POLL_S)
        return self.client.robot(name)
