"""Load a user's file of code. It runs only once a run trains."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from robust_sgd.common.errors import UserError

if TYPE_CHECKING:
    from robust_sgd.own.files import OwnFile


def file_of(name: str) -> OwnFile:
    from robust_sgd.own.files import PLACES  # here, since networks/ needs no pydantic

    return PLACES[name]


@cache
def function_named(name: str) -> Any:
    file = file_of(name)
    # Compiled here and not imported, since Python's cached bytecode can miss a quick edit.
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.path)
    exec(compile(file.path.read_bytes(), file.path, "exec", dont_inherit=True), vars(module))
    if not callable(function := getattr(module, file.part, None)):
        raise UserError(f"{file.path}: {file.part} is neither a function nor a class")
    return function


def place_of(name: str, hook: str = "") -> str:
    file = file_of(name)
    return f"{file.path}: {file.part}.{hook}" if hook else f"{file.path}: {file.part}"


@contextmanager
def errors_traced_to(files: Sequence[OwnFile]) -> Iterator[None]:
    """Report an error in a run with these files of code by the user's own line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        paths = {str(file.path) for file in files}
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename in paths
        ]
        if not files or (isinstance(error, UserError | OSError) and not frames):
            raise
        cause = "".join(traceback.format_exception_only(error)).strip()
        lines = [f"{f.filename}, line {f.lineno}, in {f.name}: {f.line}" for f in frames[-5:]]
        used = " and ".join(f"{file.path}:{file.part}" for file in files)
        raise UserError(
            "\n  ".join([*(lines or [f"While training with {used}:"]), cause])
        ) from error
