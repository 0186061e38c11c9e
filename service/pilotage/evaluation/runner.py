"""Runs an experiment's episodes on every core, and keeps each one so that an interrupted run resumes."""

import functools
import hashlib
import importlib.metadata
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

import pilotage_protocol
from pilotage.evaluation.workers import in_workers, usable_cores
from pilotage.jit import cache_folder
from pilotage_protocol.errors import PilotageError

Trial = TypeVar("Trial", bound=BaseModel)
Result = TypeVar("Result", bound=BaseModel)
Progress = Callable[[int, int], None]

_SOURCES = (Path(__file__).parents[1], Path(pilotage_protocol.__file__).parent)
_LIBRARIES = ("numba", "numpy", "scipy", "simplejpeg")


@functools.cache
def code_version() -> str:
    digest = hashlib.sha256(repr([importlib.metadata.version(name) for name in _LIBRARIES]).encode())
    for path in sorted(path for folder in _SOURCES for path in folder.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Experiment(Generic[Trial, Result]):
    """Its functions must be importable by name. `str` of a trial should say which one it is."""

    name: str
    episode: Callable[[Trial], Result]
    """The result must depend on nothing but the trial, which holds the settings and the seed."""
    result_type: type[Result]
    warm_up: Callable[[Trial], None]
    """Compiles the kernels that episodes need, so that the workers do not each do it."""

    def run(
        self,
        trials: Sequence[Trial],
        workers: int | None = None,
        progress: Progress = lambda done, total: None,
    ) -> list[Result]:
        """In the order of the trials. If any crash, the others still run and are kept before it raises."""
        results = {index: kept for index, trial in enumerate(trials) if (kept := self._kept(trial))}
        missing = {index: trial for index, trial in enumerate(trials) if index not in results}
        crashes: list[str] = []
        progress(len(results), len(trials))
        for index, outcome in self._attempt_all(missing, min(workers or usable_cores(), len(missing))):
            if isinstance(outcome, str):
                crashes.append(outcome)
            else:
                results[index] = outcome
            progress(len(results) + len(crashes), len(trials))
        if crashes:
            raise PilotageError(f"{len(crashes)} of {len(trials)} episodes crashed. {crashes[0]}")
        return [results[index] for index in range(len(trials))]

    def _attempt_all(self, trials: dict[int, Trial], workers: int) -> Iterator[tuple[int, Result | str]]:
        if workers <= 1:
            yield from ((index, self._attempt(trial)) for index, trial in trials.items())
            return
        self.warm_up(next(iter(trials.values())))
        try:
            with in_workers(self._attempt, list(trials.values()), workers) as futures:
                indices = dict(zip(futures, trials, strict=True))
                yield from ((indices[future], future.result()) for future in as_completed(futures))
        except BrokenExecutor as error:
            raise PilotageError(
                "a worker process died: it crashed, ran out of memory, or was started by a script without "
                "`if __name__ == '__main__'`. Finished episodes are kept"
            ) from error

    def _attempt(self, trial: Trial) -> Result | str:
        """The result, or the story of a crash."""
        path = self._path(trial)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            result = self.episode(trial)
        except Exception as error:
            log = path.with_suffix(".log")
            log.write_text(traceback.format_exc(), encoding="utf-8")
            return f"{trial}: {error!r:.200}\nIts traceback is in {log}"
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(result.model_dump_json(), encoding="utf-8")
        draft.replace(path)
        return result

    def _kept(self, trial: Trial) -> Result | None:
        try:
            return self.result_type.model_validate_json(self._path(trial).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def _path(self, trial: Trial) -> Path:
        key = hashlib.sha256(trial.model_dump_json().encode()).hexdigest()[:32]
        return cache_folder() / "episodes" / code_version() / self.name / f"{key}.json"
