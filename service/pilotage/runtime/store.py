"""What outlasts the service, in SQLite. The event loop never waits for the disk."""

import asyncio
import logging
import sqlite3
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar, get_args

from pydantic import ValidationError

from pilotage.runtime.logs import Throttle
from pilotage.runtime.worker import Worker
from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.model import Model

FILE = "state.sqlite"
FORMAT_VERSION = 1
PATIENCE_S = 1.0

Table = Literal["robots", "goals", "events"]
_Changes = dict[tuple[Table, str, str], Model | None]
_Row = TypeVar("_Row", bound=Model)


class Store:
    """Each row is a model in JSON, under a robot's name and a key. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / FILE if folder else None
        self._changes: _Changes = {}
        self._saved: asyncio.Future[None] | None = None
        self._writer: asyncio.Task[None] | None = None
        self._failures = Throttle(logging.ERROR)
        self._worker = Worker("store")
        with ExitStack() as opened:
            opened.callback(self._worker.close)
            try:
                self._database = _open(self._file, opened) if self._file else None
                self._left = _read_all(self._database) if self._database else {}
            except (sqlite3.Error, OSError) as error:
                raise PilotageError(f"cannot use {self._file}: {error}") from None
            self._opened = opened.pop_all()

    def read(self, table: Table, model: type[_Row], robot: str = "") -> list[_Row]:
        """Hands over what the last run left, once, in the order of first writing."""
        try:
            return [model.model_validate_json(row) for row in self._left.pop((table, robot), [])]
        except ValidationError as error:
            cause = describe_invalid(error.errors())
            raise PilotageError(f"{self._file} is damaged ({cause}); move it away to start afresh") from None

    def put(self, table: Table, robot: str, key: str, row: Model | None) -> None:
        """None deletes."""
        if self._database is None:
            return
        self._changes[table, robot, key] = row
        if table != "events" and self._saved is None:
            self._saved = asyncio.get_running_loop().create_future()
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())

    async def settle(self) -> None:
        """Returns once all goals and stops so far are on the disk, or if the disk is slow, soon anyway."""
        if self._saved:
            await asyncio.wait([self._saved], timeout=PATIENCE_S)

    async def aclose(self) -> None:
        if self._writer:
            await asyncio.wait([self._writer], timeout=3 * PATIENCE_S)
            self._writer.cancel()
        await asyncio.wait([self._worker.run(self._opened.close)], timeout=PATIENCE_S)

    async def _write(self) -> None:
        assert self._database
        while changes := self._changes:
            self._changes = {}
            try:
                await self._worker.run(partial(_commit, self._database, changes))
            except sqlite3.Error as error:
                self._failures.log(
                    f"cannot save goals and stops in {self._file}, and will try again: {error}"
                )
                self._changes = changes | self._changes
                await asyncio.sleep(PATIENCE_S)
            if self._saved and not _matter(self._changes):
                self._saved.set_result(None)
                self._saved = None


def _matter(changes: _Changes) -> bool:
    return any(table != "events" for table, _, _ in changes)


def _open(file: Path, opened: ExitStack) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True)
    # SQLite's lock works on every system, and dies with the process. A file of its own leaves readers free.
    lock = sqlite3.connect(file.with_suffix(".lock"), timeout=0, check_same_thread=False)
    try:
        opened.enter_context(closing(lock)).execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        raise PilotageError(f"cannot lock {file.parent} ({error}): does another service use it?") from None
    database = opened.enter_context(closing(sqlite3.connect(file, check_same_thread=False)))
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version not in (0, FORMAT_VERSION):
        raise PilotageError(f"{file} has format version {version}, not {FORMAT_VERSION}; upgrade Pilotage")
    database.execute("PRAGMA journal_mode = WAL")
    for table in get_args(Table):
        columns = "robot TEXT NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (robot, key)"
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return database


def _read_all(database: sqlite3.Connection) -> dict[tuple[Table, str], list[str]]:
    rows: dict[tuple[Table, str], list[str]] = {}
    for table in get_args(Table):
        for robot, row in database.execute(f"SELECT robot, json FROM {table} ORDER BY rowid"):
            rows.setdefault((table, robot if table == "goals" else ""), []).append(row)
    return rows


def _commit(database: sqlite3.Connection, changes: _Changes) -> None:
    # Events come often, and are not worth wearing out a memory card.
    database.execute(f"PRAGMA synchronous = {'FULL' if _matter(changes) else 'NORMAL'}")
    with database:
        for (table, robot, key), row in changes.items():
            if row is None:
                database.execute(f"DELETE FROM {table} WHERE robot = ? AND key = ?", (robot, key))
            else:
                upsert = (
                    f"INSERT INTO {table} VALUES (?, ?, ?) ON CONFLICT (robot, key) DO UPDATE SET json = ?3"
                )
                database.execute(upsert, (robot, key, row.model_dump_json()))
