"""The one door to Numba: how kernels are compiled and where they are cached."""

import functools
import hashlib
import inspect
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

f32 = cast(Callable[[Any], float], np.float32)
"""Wraps literals in kernels, where a bare `0.5` would promote the arithmetic to float64."""

# Everything but the promises of no NaN and no infinity, which kernels test for.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}
_OPTIONS = {"fastmath": _FAST_MATH, "error_model": "numpy"}
_PACKAGE = Path(__file__).parent


def element(function: Function) -> Function:
    """Marks the work for one voxel, ray or step. Kernels inline it; Python calls it uncompiled.

    It cannot allocate arrays: counting references to them would cost a third of some loops.
    """
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compiles a serial loop that releases the GIL. It may close over `element` functions."""
    # Numba notices edits only to the kernel's own file, so the folder's name covers the rest.
    sources = sorted(path.read_bytes() for path in set().union(*map(_with_imports, _files_of(function))))
    numba.config.CACHE_DIR = str(
        cache_folder() / "kernels" / hashlib.sha256(b"".join(sources)).hexdigest()[:16]
    )
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = ""


@functools.cache
def cache_folder() -> Path:
    """The user's cache folder, or a temporary one where that cannot be written."""
    folder = Path(os.environ.get("PILOTAGE_CACHE") or platformdirs.user_cache_path("pilotage"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="pilotage-"))
    return folder


def _files_of(function: Callable[..., Any]) -> set[Path]:
    """Where a function and those that it closes over are written. A notebook's cells are in no file."""
    parts = [cell.cell_contents for cell in function.__closure__ or ()]
    own = {path for path in [Path(function.__code__.co_filename)] if path.exists()}
    return own.union(*(_files_of(part) for part in parts if inspect.isfunction(part)))


@functools.cache
def _with_imports(file: Path) -> frozenset[Path]:
    """A source file and those of this package that it draws on, however indirectly."""
    modules = re.findall(rb"^from pilotage\.([\w.]+) import", file.read_bytes(), re.MULTILINE)
    paths = (_PACKAGE.joinpath(*module.decode().split(".")).with_suffix(".py") for module in modules)
    return frozenset({file}).union(*(_with_imports(path) for path in paths if path.exists()))
