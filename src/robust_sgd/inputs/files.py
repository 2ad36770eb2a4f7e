"""A user's data and code files, which a spec names by a content hash, as in `birds@3fa2c1d9e0ab`.

So editing a file changes its specs, and moving it does not. The record store compares only the hash
of a data file, so that may be renamed too. Only the grid knows a file's path. Since a name stands
for one content, all grids of a process can share one table of paths, `PLACES`.
"""

import ast
import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.digests import text_digest
from robust_sgd.common.fields import Frozen
from robust_sgd.inputs.code import (
    MOST_CODE_BYTES,
    code_to_hash,
    code_used_by,
    parsed,
    with_neighbours,
)

OWN_NAME = re.compile(r"[a-z0-9_-]{1,16}@[0-9a-f]{12}")
MOST_DATA_BYTES = 10**9
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")
Picture = Path | NDArray[np.uint8]
"""An image file, or an array of pixels with its channels last."""


class Roles(NamedTuple):
    """What a user says about the columns of a table, by the names of the config's keys."""

    target: str = ""
    true_target: str = ""
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    group: str = ""


NO_ROLES = Roles()


class OwnFile(Frozen):
    name: str
    path: Path
    part: str = ""
    """The name of the function or class in a code file."""
    roles: Roles = NO_ROLES
    sources: tuple[tuple[Path, bytes], ...] = ()
    """The path and content of the code file and its imports. Runs execute these stored bytes."""

    @classmethod
    def of_data(cls, path: Path, roles: Roles = NO_ROLES) -> Self:
        """Describe a data file, or a folder of images by the names of its files."""
        if path.is_dir():
            content = text_digest(*(file.relative_to(path).as_posix() for file in files_in(path)))
        else:
            check_file(path, MOST_DATA_BYTES)
            content = content_key(path).hex()
        target, truth, ignore, use, group = roles
        words = [target, truth, *sorted(ignore)] if truth or ignore else [target]
        words += [repr((sorted(use), group))] if use or group else []
        name = own_name(path.stem, text_digest(content, *map(str.lower, words)))
        return cls(name=name, path=path, roles=roles)

    @classmethod
    def of_code(cls, path: Path, function: str) -> Self:
        """Describe a function or class in a code file. The file is parsed and hashed, not run."""
        check_file(path, MOST_CODE_BYTES)
        contents = with_neighbours(path)
        code = code_to_hash(function, contents)
        name = own_name(function, text_digest(function, *code))
        return cls(name=name, path=path, part=function, sources=tuple(contents.items()))

    @property
    def statements(self) -> dict[tuple[Path, int], ast.stmt]:
        """The top-level statements that the function or class may use, by file and line."""
        (main, content), *neighbours = self.sources
        used = {main: code_used_by(self.part, parsed(main, content))}
        used |= {path: parsed(path, content).body for path, content in neighbours}
        return {(path.resolve(), each.lineno): each for path in used for each in used[path]}


PLACES: dict[str, OwnFile] = {}
"""The registry of the user's files, keyed by names that include a hash of the file's content."""


def remember(file: OwnFile) -> OwnFile:
    PLACES[file.name] = file
    return file


def is_own(name: object) -> bool:
    return bool(OWN_NAME.fullmatch(str(name)))


def without_digest(name: str) -> str:
    return name.partition("@")[0]


def own_name(words: str, digest: str) -> str:
    return f"{re.sub(r'[^a-z0-9_]+', '-', words.lower()).strip('-')[:16] or 'own'}@{digest}"


def check_file(path: Path, most_bytes: int) -> None:
    if not path.is_file():
        raise ValueError(f"there is no file {path}. Paths start at the config file's folder")
    if (size := path.stat().st_size) > most_bytes:
        raise ValueError(f"{path} has {size:,} bytes, and the limit is {most_bytes:,}")


def files_in(folder: Path) -> list[Path]:
    """All files under `folder`, in order, except hidden ones such as `.DS_Store`."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = (name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def content_key(item: Picture | str) -> bytes:
    """A hash of an image's or a text's content."""
    if isinstance(item, Path):
        with item.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    content = item.encode() if isinstance(item, str) else b"%a" % (item.shape,) + item.tobytes()
    return hashlib.sha256(content).digest()
