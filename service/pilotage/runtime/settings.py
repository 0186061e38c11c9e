"""The service's settings: options over `PILOTAGE_*` variables over a TOML file over the defaults."""

import ipaddress
import re
import tomllib
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from pilotage.core.journal import Setup
from pilotage_protocol.errors import PilotageError, describe_invalid


class Address(NamedTuple):
    host: str
    """An IPv6 host is in brackets."""
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def is_ipv6(self) -> bool:
        return self.host.startswith("[")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def parse_address(text: str, scheme: str) -> Address:
    match = re.fullmatch(rf"(?:{scheme}://)?(\[[^\]]*\]|[^:/]*):([0-9]{{1,5}})/?", text.strip())
    if not match or int(match[2]) > 65535:
        raise ValueError(f"{text[:80]!r} is not an address like {scheme}://127.0.0.1:PORT")
    if not is_loopback(match[1]):
        raise ValueError(
            f"{text[:80]!r} is not a loopback address; the service listens only on 127.0.0.1 or [::1]"
        )
    return Address("127.0.0.1" if match[1].lower() == "localhost" else match[1], int(match[2]))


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
