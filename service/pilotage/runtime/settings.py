"""The service's settings: options over `PILOTAGE_*` variables over a TOML file over the defaults."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from pilotage.core.journal import Setup
from pilotage.runtime.addresses import is_loopback, parse_address
from pilotage_protocol.errors import PilotageError, describe_invalid


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PILOTAGE_", env_ignore_empty=True, extra="forbid", frozen=True
    )

    http: Annotated[str, AfterValidator(lambda text: str(parse_address(text, "http")))] = "127.0.0.1:8000"
    stream: Annotated[str, AfterValidator(lambda text: f"tcp://{parse_address(text, 'tcp')}")] = (
        "tcp://127.0.0.1:5555"
    )
    controller: str = Setup.controller
    data_dir: Path | None = None
    max_robots: int = Field(default=16, ge=1, le=1000)
    max_map_mb: int = Field(default=2048, ge=1)
    trackability: Path | None = None
    log_format: Literal["text", "json"] = "text"
    secure: bool = False
    """Asks for keys and tokens on loopback too. Beyond loopback, nothing turns them off."""
    tls_cert: Path | None = None
    tls_key: Path | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        return self

    @property
    def needs_keys(self) -> bool:
        addresses = parse_address(self.http, "http"), parse_address(self.stream, "tcp")
        return self.secure or not all(is_loopback(address.host) for address in addresses)


def load_settings(file: Path | None = None, **options: object) -> Settings:
    """An option of None is one that was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings.model_validate((_read(file) if file else {}) | EnvSettingsSource(Settings)() | given)
    except ValidationError as error:
        raise PilotageError(f"invalid setting: {describe_invalid(error.errors())}") from None


def _read(file: Path) -> dict[str, object]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise PilotageError(f"cannot read the settings in {file}: {error.strerror}") from None
    except ValueError as error:
        raise PilotageError(f"{file} is not TOML in UTF-8: {error}") from None
    if unknown := values.keys() - Settings.model_fields.keys():
        valid = ", ".join(Settings.model_fields)
        raise PilotageError(f"{file}: there is no setting {min(unknown)!r}; the settings are {valid}")
    return values
