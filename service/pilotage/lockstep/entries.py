"""Journal entries as JSON and back. A class's name is its tag, so renaming one or a field breaks recordings.

A field that is added needs a default.
"""

import base64
import dataclasses
import functools
import io
from types import GenericAlias
from typing import Any, get_args

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from pilotage.core.board import Versions
from pilotage.core.journal import Began, Finished, Ordered, Setup
from pilotage.core.orders import Order
from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.plan import Plan

_KINDS = {kind.__name__: kind for kind in (Setup, Ordered, Began, Finished, Plan, *get_args(Order))}
_ARRAY = "npy_base64"


def to_fields(value: Any) -> Any:
    """Pydantic's own models are left for it to write."""
    if dataclasses.is_dataclass(value):
        own = {field.name: to_fields(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__} | own
    if isinstance(value, Plan):
        return value.model_dump() | {"type": "Plan"}
    if isinstance(value, Versions):
        return value._asdict()
    if isinstance(value, np.ndarray):
        np.save(content := io.BytesIO(), value)
        return {_ARRAY: base64.b64encode(content.getvalue()).decode()}
    return value


def from_fields(fields: dict[str, Any]) -> Any:
    if (name := fields["type"]) not in _KINDS:
        raise PilotageError(f"the recording holds a {name!r:.40}, from a later release; upgrade Pilotage")
    own = {key: _with_arrays(value) for key, value in fields.items() if key != "type"}
    if name == "Ordered":
        own["order"] = from_fields(own["order"])
    elif name == "Began":
        own["read"] = {snapshot: own["read"].get(snapshot, 0) for snapshot in Versions._fields}
    try:
        return _adapter(name).validate_python([own])[0]
    except ValidationError as error:
        cause = describe_invalid(error.errors())
        raise PilotageError(f"the recording holds a {name} that this release cannot read: {cause}") from error


def _with_arrays(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if _ARRAY in value:
        return np.load(io.BytesIO(base64.b64decode(value[_ARRAY])), allow_pickle=False)
    return {key: _with_arrays(inner) for key, inner in value.items()}


@functools.cache
def _adapter(name: str) -> TypeAdapter[list[Any]]:
    # Of a list, since pydantic takes no settings for a bare dataclass.
    listed: Any = GenericAlias(list, _KINDS[name])
    return TypeAdapter(listed, config=ConfigDict(arbitrary_types_allowed=True))
