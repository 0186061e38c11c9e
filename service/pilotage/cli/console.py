"""What commands share: results on standard output, progress on standard error."""

import argparse
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def show(result: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, allow_nan=False))
        return
    width = max(map(len, result))
    for name, value in result.items():
        print(f"{name:<{width}}  {value:.4g}" if isinstance(value, float) else f"{name:<{width}}  {value}")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the number done and the total."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))
    task = bar.add_task(title)

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # only now, so that an error in the input stands alone

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
