"""Errors that are the input's fault, worded for the person who must mend it."""

from collections.abc import Iterable, Mapping
from typing import Any


class PilotageError(Exception):
    """Its message names the cause in a line or two, and is shown without a traceback."""


def describe_invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    """One line from the `errors()` of a pydantic validation failure."""
    causes = []
    for error in list(errors)[:3]:
        place = ".".join(str(part)[:40] for part in error["loc"])
        message = error["msg"].removeprefix("Value error, ")[:200]
        causes.append(f"{place}: {message}" if place else message)
    return "; ".join(causes)
