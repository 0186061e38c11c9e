"""Real services on free loopback ports, as context managers."""

import asyncio
import re
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from concurrent.futures import Future
from pathlib import Path

import httpx

from pilotage.api.server import serving
from pilotage.runtime.settings import Settings
from tests.support.waiting import wait_for

FREE_PORTS = {"http": "127.0.0.1:0", "stream": "tcp://127.0.0.1:0"}
COMPILE_S = 240


class Process:
    """`pilotage ARGUMENTS`. Its standard error is `log`."""

    def __init__(self, *arguments, program=(sys.executable, "-m", "pilotage"), **popen_options):
        self._folder = tempfile.TemporaryDirectory()
        self._log_file = Path(self._folder.name) / "log"
        with self._log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*program, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                **popen_options,
            )

    @property
    def log(self):
        return self._log_file.read_text()

    def wait_for_line(self, pattern):
        wait_for(lambda: self.process.poll() is not None or re.search(pattern, self.log), COMPILE_S)
        match = re.search(pattern, self.log)
        assert match, self.log
        return match

    def finish(self, timeout_s=60):
        """Its exit status and standard output."""
        output = self.process.communicate(timeout=timeout_s)[0]
        return self.process.returncode, output

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        if error:
            print(self.log, file=sys.stderr)
        self._folder.cleanup()


class Api:
    """A running service, with `url` for HTTP and `stream` for robots."""

    def open(self, url, stream):
        self.url, self.stream = url, stream
        limits = httpx.Limits(keepalive_expiry=2)  # well before the service closes an idle connection
        self.http = httpx.Client(base_url=url, timeout=30, trust_env=False, limits=limits)

    def get(self, path):
        return self.http.get(f"/v1/robots/{path}").raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(f"/v1/robots/{path}", json=body or None).raise_for_status().json()

    def wait_for_status(self, name, **expected):
        def matching():
            status = self.http.get(f"/v1/robots/{name}").json()
            return "name" in status and expected.items() <= status.items() and status

        return wait_for(matching)

    def wait_for_end(self, name, goal, timeout_s=120):
        path = f"{name}/goals/{goal['id']}"
        wait_for(lambda: self.get(path)["finished_at"], timeout_s)
        return self.get(path)


class ServiceProcess(Process, Api):
    """`pilotage serve`, entered once it is ready."""

    def __init__(self, *arguments, http=FREE_PORTS["http"], stream=FREE_PORTS["stream"], **options):
        super().__init__("serve", "--http", http, "--stream", stream, *arguments, **options)

    def wait_until_listening(self):
        self.open(*self.wait_for_line(r"HTTP on (\S+), robots on (\S+)\n").groups())

    def __enter__(self):
        try:
            self.wait_until_listening()
            self.wait_for_line("INFO ready")
        except BaseException as error:
            super().__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, *exception):
        self.http.close()
        super().__exit__(*exception)


class ServiceThread(Api):
    """The same service inside this process, which starts at once. `journals` holds each robot's, if kept."""

    def __init__(self, keep_journals=False, **settings):
        self.journals = defaultdict(list)
        self._keep_journals = keep_journals
        self._settings = Settings(**FREE_PORTS | settings)
        self._started, self._ending = Future(), Future()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        service = self._started.result(COMPILE_S)
        self.open(service.url, service.stream_address)
        self.fleet = service.fleet
        return self

    def __exit__(self, *exception):
        self.http.close()
        self._ending.set_result(None)
        self._thread.join()

    def _run(self):
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            try:
                runner.run(self._serve())
            except Exception as error:
                self._started.set_exception(error)

    async def _serve(self):
        async with serving(self._settings, self._note) as service:
            self.loop = asyncio.get_running_loop()
            self._started.set_result(service)
            await asyncio.wrap_future(self._ending)

    def _note(self, name, entry):
        if self._keep_journals:
            self.journals[name].append(entry)
