"""An experiment whose episodes leave a mark each time they run. As a script, it runs slow ones."""

import os
import sys
import time
from pathlib import Path

from pilotage.evaluation.runner import Experiment
from pilotage_protocol.model import Model


class Trial(Model):
    marks: Path
    number: int
    fate: str = "finish"


class Result(Model):
    square: int
    process: int
    threads: str | None


def episode(trial):
    with (trial.marks / f"{trial.number}.ran").open("a") as file:
        file.write("x")
    if trial.fate == "raise":
        raise ZeroDivisionError("on purpose")
    if trial.fate == "die":
        os._exit(1)
    if trial.fate == "linger":
        time.sleep(200)
    return Result(square=trial.number**2, process=os.getpid(), threads=os.environ.get("OPENBLAS_NUM_THREADS"))


def warm_up(trial):
    (trial.marks / "warm").touch(exist_ok=False)


SQUARES = Experiment("squares", episode, Result, warm_up)

if __name__ == "__main__":
    fates = ["finish", "finish", "linger", "linger", "linger"]
    try:
        SQUARES.run(
            [Trial(marks=sys.argv[1], number=n, fate=fate) for n, fate in enumerate(fates)], workers=2
        )
    except KeyboardInterrupt:
        sys.exit(130)
