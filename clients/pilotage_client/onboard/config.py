"""Reads `robot.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.hardware import Angle, Body, Offset
from pilotage_protocol.messages import Name
from pilotage_protocol.model import Model
from pilotage_protocol.pairing import Pairing


class CameraConfig(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    serial_number: str | None = None
    forward_m: Offset = 0.0
    left_m: Offset = 0.0
    yaw_rad: Angle = 0.0
    height_m: float | None = None
    pitch_rad: Angle | None = None
    roll_rad: Angle = 0.0

    @property
    def mounting(self) -> dict[str, float]:
        return self.model_dump(exclude={"serial_number"})


class BaseConfig(Model):
    """Every other key is an argument for the adapter."""

    model_config = ConfigDict(extra="allow")

    adapter: str

    @field_validator("adapter")
    @classmethod
    def _check_form(cls, adapter: str) -> str:
        if not re.fullmatch(r"[\w.]+:\w+", adapter):
            raise ValueError("write it as module:Class, like serial_base:SerialBase")
        return adapter


class CheckRecord(Model):
    move: Literal["passed", "failed"] | None = None


class Config(Model):
    """`check` works with whatever is there. Driving needs the body, the base and the camera's mounting."""

    name: Name = "rover"
    address: str = "tcp://127.0.0.1:5555"
    pairing: str | None = Field(default=None, repr=False)
    body: Body | None = None
    camera: CameraConfig = CameraConfig()
    base: BaseConfig | None = None
    check: CheckRecord = CheckRecord()

    @model_validator(mode="before")
    @classmethod
    def _default_to_pairing(cls, given: dict[str, object]) -> dict[str, object]:
        if not isinstance(text := given.get("pairing"), str):
            return given
        pairing = Pairing.parse(text)
        if given.get("name", pairing.name) != pairing.name:
            raise ValueError(f"the pairing is for a robot named {pairing.name}, not {given['name']}")
        return {"name": pairing.name, "address": pairing.address} | given

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.body and self.body.max_pan_rad:
            raise ValueError("pilotage-robot cannot read a pan angle; a panning camera needs the SDK")
        return self


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise PilotageError(f"there is no {path}; `pilotage-robot check` starts one") from None
    except UnicodeError:
        raise PilotageError(f"{path} is not in UTF-8; save it with that encoding") from None


def parse_config(text: str, path: Path) -> Config:
    try:
        return Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise PilotageError(f"{path} is not TOML: {error}") from None
    except ValidationError as error:
        raise PilotageError(f"{path}: {describe_invalid(error.errors())}") from None
