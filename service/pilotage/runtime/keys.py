"""The service's secrets, and the keys of its robots, in files that only their owner can read."""

import os
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import ValidationError

from pilotage_protocol.errors import PilotageError, describe_invalid
from pilotage_protocol.messages import Name
from pilotage_protocol.model import Model
from pilotage_protocol.schemas import Key

_TOKEN = re.compile(r"[A-Za-z0-9_-]{32,256}"), "32 to 256 letters, digits, '_' or '-'"
_SECRET_KEY = re.compile(r"[0-9a-f]{64}"), "64 hexadecimal digits"


class _Robots(Model):
    version: Literal[1]
    keys: dict[Name, Key]


def keys_folder(data_dir: Path | None) -> Path:
    return (data_dir or platformdirs.user_data_path("pilotage", appauthor=False)) / "keys"


def token_file(folder: Path, read_only: bool = False) -> Path:
    return folder / ("read-token" if read_only else "token")


def url_file(folder: Path, port: int) -> Path:
    """Exists while a service that takes the folder's tokens listens on that port, and holds its URL."""
    return folder / f"url-{port}"


def read_token(file: Path) -> str:
    return _read_secret(file, *_TOKEN)


class Keyring:
    """Makes whatever is missing, and never replaces what is damaged."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._robots_file = folder / "robots.json"
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.token = read_token(_ensure(token_file(folder), secrets.token_hex))
            self.read_token = read_token(_ensure(token_file(folder, read_only=True), secrets.token_hex))
            secret_file = _ensure(folder / "service.key", secrets.token_hex)
            self.secret_key = bytes.fromhex(_read_secret(secret_file, *_SECRET_KEY))
            _ensure(self._robots_file, _Robots(version=1, keys={}).model_dump_json)
            self.robot_keys()
        except OSError as error:
            raise PilotageError(f"cannot keep the keys in {folder}: {error.strerror}") from None
        if self.token == self.read_token:
            raise PilotageError(f"the two tokens in {folder} are the same; delete read-token for a new one")

    @contextmanager
    def announcing(self, url: str, port: int) -> Iterator[None]:
        """Tells shell commands where to send the token. With a read-only folder, they send it nowhere."""
        file = url_file(self.folder, port)
        with suppress(OSError):
            _write(file, url)
        try:
            yield
        finally:
            with suppress(OSError):
                file.unlink()

    def name_of(self, key: str | None) -> str | None:
        return next((name for name, known in self.robot_keys().items() if known == key), None)

    def bind(self, name: str, key: str | None) -> None:
        """A name has one key, and a key one name. None revokes."""
        keys = {other: known for other, known in self.robot_keys().items() if other != name and known != key}
        if key is not None:
            keys[name] = key
        _write(self._robots_file, _Robots(version=1, keys=keys).model_dump_json(indent=2))

    def robot_keys(self) -> dict[str, str]:
        """Read afresh each time, since other services and `pilotage pair` may share the folder."""
        try:
            return _Robots.model_validate_json(_read(self._robots_file)).keys
        except OSError as error:
            raise PilotageError(f"cannot read {self._robots_file}: {error.strerror}") from None
        except ValidationError as error:
            cause = describe_invalid(error.errors())
            raise PilotageError(f"{self._robots_file} is damaged, or of a newer format: {cause}") from None


def _ensure(file: Path, make: Callable[[], str]) -> Path:
    if not file.exists():
        _write(file, make())
    elif file.stat().st_mode & 0o077:
        file.chmod(0o600)
    return file


def _read(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace").strip()


def _read_secret(file: Path, form: re.Pattern[str], description: str) -> str:
    if not form.fullmatch(secret := _read(file)):
        raise PilotageError(f"{file} must hold {description}; delete it, and the service makes a new one")
    return secret


def _write(file: Path, text: str) -> None:
    """The whole file or none of it. A temporary file has mode 0600 from the start."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as draft:
        print(text, file=draft, flush=True)
        os.fsync(draft.fileno())
    Path(draft.name).replace(file)
