"""Writes measurements into `robot.toml`, and leaves the rest of it as the user wrote it."""

import shutil
import tempfile
from pathlib import Path

from pilotage_client.extras import require
from pilotage_client.onboard.config import read_text

STARTER = """\
name = "rover"
# pairing = "..."  # from `pilotage pair rover`, if the service is on another computer

# Measure these, and take away the # signs.
# [body]
# drive = "differential"  # or "omni"
# radius_m = 0.2  # from the point it turns about to its furthest edge
# height_m = 0.45  # to its top, camera included
# max_speed_mps = 0.3
# max_turn_radps = 1.0

# [base]
# adapter = "serial_base:SerialBase"  # module:Class; the other keys here are its arguments

[camera]
forward_m = 0.0  # of the depth lens, from the point the robot turns about
left_m = 0.0
"""


def update(path: Path, table: str, **values: object) -> None:
    """The file is replaced whole or not at all. A new one is private, since it may come to hold a key."""
    tomlkit = require("tomlkit")
    path = path.resolve()
    document = tomlkit.parse(read_text(path) if path.exists() else STARTER)
    document.setdefault(table, {}).update(values)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
