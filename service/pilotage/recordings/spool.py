"""Writes a recording on a thread of its own. Whatever the disk does, only the recording suffers."""

import logging
import os
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pilotage.recordings.drive_file import DriveWriter
from pilotage_protocol.errors import PilotageError

PERIOD_S = 0.5
"""Writing in batches leaves most frames undisturbed. A crash loses about this much."""
MAX_BACKLOG_BYTES = 256 * 10**6
RESERVE_BYTES = 200 * 10**6
"""Left free, for the file's index and for the rest of the machine."""
CLOSING_S = 10.0
_JOB_BYTES = 2000

Job = Callable[[DriveWriter], object]
_logger = logging.getLogger(__name__)


class Spool:
    def __init__(self, path: Path) -> None:
        """`path` is a new file, or a folder to make one in."""
        try:
            if path.is_dir():
                path /= time.strftime("drive-%Y%m%dT%H%M%SZ.mcap", time.gmtime())
            # Pictures of someone's rooms are for the owner alone.
            self._file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except FileExistsError:
            raise PilotageError(f"{path} exists; a recording needs a new file, or a folder") from None
        except OSError as error:
            raise PilotageError(f"cannot record to {path}: {error.strerror}") from None
        self.path = path
        self.stopped = False
        self.accepted_bytes = 0
        self._written_bytes = 0
        self._jobs: deque[tuple[Job, int]] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        _logger.info("recording to %s", path)
        self._thread.start()

    def put(self, job: Job, size_bytes: int = 0) -> None:
        """Never waits. Once a job is refused so are all the rest, since a journal with a gap is no use."""
        if self.accepted_bytes - self._written_bytes > MAX_BACKLOG_BYTES:
            self.stop("the disk does not keep up")
        if not self.stopped:
            self.accepted_bytes += size_bytes + _JOB_BYTES
            self._jobs.append((job, size_bytes + _JOB_BYTES))

    def stop(self, cause: str) -> None:
        if not self.stopped:
            self.stopped = True
            _logger.error("the recording to %s has stopped, and the robots carry on: %s", self.path, cause)
        self._closing.set()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSING_S)
        if self._thread.is_alive():
            _logger.error("the disk does not answer, so the end of %s is lost", self.path)

    def _run(self) -> None:
        try:
            writer, last = DriveWriter(self._file), False
            writer.flush()
            while not last:
                last = self._closing.wait(PERIOD_S)
                self._write_batch(writer)
                if shutil.disk_usage(self.path.parent).free < RESERVE_BYTES:
                    self.stop(f"the disk has under {RESERVE_BYTES // 10**6} MB free")
            writer.finish()
            self._file.close()
        except Exception as error:
            self.stop(getattr(error, "strerror", None) or repr(error))
            self._jobs.clear()
            with suppress(OSError):
                self._file.close()

    def _write_batch(self, writer: DriveWriter) -> None:
        for _ in range(len(self._jobs)):
            job, size_bytes = self._jobs.popleft()
            job(writer)
            self._written_bytes += size_bytes
        writer.flush()
        os.fsync(self._file.fileno())
