"""The service's log: written off the event loop, and proof against floods."""

import json
import logging
import math
import queue
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path
from typing import Literal

from pilotage.runtime.clock import now_s
from pilotage_protocol.errors import PilotageError

LOG_FILE = "service.log"
REPEAT_S = 5.0
_FIELDS = ("robot", "goal", "state", "reason")
"""What a JSON line takes from a call's `extra`."""

logger = logging.getLogger("pilotage")


class Throttle:
    """For a complaint that may recur with every frame: a line every few seconds, counting the rest."""

    def __init__(self, level: int = logging.WARNING) -> None:
        self._level = level
        self._due_s = -math.inf
        self._left_out = 0

    def log(self, text: str, error: BaseException | None = None) -> None:
        if now_s() < self._due_s:
            self._left_out += 1
            return
        more = f" (and {self._left_out} more since the last such line)" if self._left_out else ""
        logger.log(self._level, "%s%s", printable(text), more, exc_info=error)
        self._due_s, self._left_out = now_s() + REPEAT_S, 0


def printable(text: str) -> str:
    """Keeps a robot's words from starting a line of their own, or steering a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": record.getMessage(),
        }
        line |= {name: value for name in _FIELDS if (value := getattr(record, name, None))}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


@contextmanager
def logging_to(data_dir: Path | None, log_format: Literal["text", "json"] = "text") -> Iterator[None]:
    """Standard error, and a file in `data_dir`. A slow terminal or disk never holds up a command."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if data_dir:
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
            handlers.append(RotatingFileHandler(data_dir / LOG_FILE, "a", 10**7, 3, encoding="utf-8"))
        except OSError as error:
            raise PilotageError(f"cannot use {data_dir} as the data folder: {error.strerror}") from None
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    inlet, listener = QueueHandler(records), QueueListener(records, *handlers)
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    inlet.setFormatter(_JsonLines() if log_format == "json" else text)
    logging.root.addHandler(inlet)
    logger.setLevel(logging.INFO)
    listener.start()
    try:
        yield
    finally:
        logging.root.removeHandler(inlet)
        listener.stop()
        for handler in handlers:
            handler.close()
