"""Trackability files: how well the camera tracks, by place and viewing direction, as safetensors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.model import Model

MAX_VALUES = 50_000_000
_FORMAT = "pilotage-trackability"
_TENSOR = "error_m"


@dataclass(frozen=True, eq=False)
class TrackabilityTable:
    error_m: NDArray[np.float32]
    """(headings, rows, columns): the tracking error to expect with the base in that cell and the camera
    looking in direction 2 pi k / headings of the map. It is (1 - discount) times the discounted sum."""
    origin_m: tuple[float, float]
    """The centre of cell [0, 0] in the map frame. Rows run along y, and columns along x."""
    cell_m: float
    notes: Mapping[str, str] = field(default_factory=dict)
    """How it was learned, for people to read."""


class _Metadata(Model):
    model_config = ConfigDict(extra="allow")

    format: str
    version: Literal["1"]
    origin_x_m: float = Field(ge=-1e6, le=1e6)
    origin_y_m: float = Field(ge=-1e6, le=1e6)
    cell_m: float = Field(ge=0.01, le=100)


def write_trackability(path: str | Path, table: TrackabilityTable) -> None:
    """A file that is already there is replaced only by a whole one."""
    x_m, y_m = table.origin_m
    own = _Metadata(format=_FORMAT, version="1", origin_x_m=x_m, origin_y_m=y_m, cell_m=table.cell_m)
    metadata = {**table.notes, **{name: str(value) for name, value in own}}
    draft = Path(f"{path}.part")
    draft.write_bytes(save({_TENSOR: np.ascontiguousarray(table.error_m, np.float32)}, metadata))
    draft.replace(path)


def read_trackability(path: str | Path) -> TrackabilityTable:
    try:
        Path(path).open("rb").close()  # Its errors name their cause, unlike those of safetensors.
        with safe_open(path, "numpy") as file:
            fields = file.metadata() or {}
            if fields.get("format") != _FORMAT:
                raise PilotageError(f"{path} was not made by 'pilotage train trackability'")
            metadata = _Metadata.model_validate(fields)
            stored = file.get_slice(_TENSOR)
            shape = stored.get_shape()
            if stored.get_dtype() != "F32" or len(shape) != 3 or not 0 < np.prod(shape) <= MAX_VALUES:
                raise PilotageError(
                    f"{path}: {_TENSOR} must be float32 (headings, rows, columns), "
                    f"with 1 to {MAX_VALUES:,} values"
                )
            error_m = file.get_tensor(_TENSOR)
    except OSError as error:
        raise PilotageError(f"cannot read the trackability file {path}: {error.strerror}") from error
    except SafetensorError as error:
        raise PilotageError(f"{path} is damaged, or no trackability file: {error}") from error
    except ValidationError as error:
        cause = describe_invalid(error.errors()[:1])
        raise PilotageError(f"{path} is not a trackability file that this version reads: {cause}") from error
    if not (np.isfinite(error_m) & (error_m >= 0)).all():
        raise PilotageError(f"{path}: {_TENSOR} must be finite and not negative")
    origin_m = (metadata.origin_x_m, metadata.origin_y_m)
    return TrackabilityTable(error_m, origin_m, metadata.cell_m, metadata.model_extra or {})
