"""Find the other files of the user's that a file of code imports. Nothing is run."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

MOST_CODE_BYTES = 10**6


def parsed(path: Path, source: bytes) -> ast.Module:
    try:
        return ast.parse(source, str(path))
    except SyntaxError as error:
        raise ValueError(f"{path}, line {error.lineno or 1}: {error.msg}") from error


def read_code(path: Path) -> bytes:
    if (size := path.stat().st_size) > MOST_CODE_BYTES:
        raise ValueError(f"{path} has {size:,} bytes, and the limit is {MOST_CODE_BYTES:,}")
    return path.read_bytes()


def with_neighbours(main: Path) -> dict[Path, bytes]:
    """The content of the file, and then that of all the user's files that it can import.

    They are looked for in its folder, and in those that a file which uses `sys.path` names.
    """
    sources, waiting, folders = {main: read_code(main)}, [main], [main.parent]
    while waiting:
        file = waiting.pop(0)
        tree = parsed(file, sources[file])
        folders += folders_named_in(tree, file.parent)
        for found in imported_files(tree, file, folders):
            if found not in sources:
                sources[found] = read_code(found)
                waiting.append(found)
    return sources


def texts_in(tree: ast.AST) -> list[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [each for each in constants if isinstance(each, str)]


def folders_named_in(tree: ast.Module, folder: Path) -> list[Path]:
    if "sys.path" not in ast.unparse(tree):
        return []
    named = (start / text for text in ["", *texts_in(tree)] for start in (folder, folder.parent))
    return [each.resolve() for each in named if os.path.isdir(each)]  # noqa: PTH112, as it never raises


def imported_files(tree: ast.Module, file: Path, folders: list[Path]) -> Iterator[Path]:
    for node in ast.walk(tree):
        places, names = folders, []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            places = [*file.parents][node.level - 1 : node.level] if node.level else folders
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
            names = texts_in(node)  # as in importlib.import_module("helper")
        for name in names:
            for place in places:
                yield from files_of_module(name, place)


def files_of_module(name: str, folder: Path) -> Iterator[Path]:
    """The module's file, and the files of the packages around it."""
    for part in name.split("."):
        if not part.isidentifier():
            return
        candidates = folder / f"{part}.py", folder / part / "__init__.py"
        yield from (each.resolve() for each in candidates if each.is_file())
        folder /= part
