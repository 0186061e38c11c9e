"""The base of every message and schema."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Immutable, with no unknown field and no NaN or infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)
