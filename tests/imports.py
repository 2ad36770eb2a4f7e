"""Which of the package's files some code imports, by Python's own view of its statements."""

import ast

from robust_sgd.common.digests import PACKAGE


def imported_by(*files):
    """The files that these import directly, also inside a function."""
    names = []
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            names += [[alias.name] for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [[f"{node.module}.{alias.name}", node.module] for alias in node.names]
    found = set()
    for choices in names:
        stems = [PACKAGE.parent / name.replace(".", "/") for name in choices]
        paths = (path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py"))
        found.add(next((path for path in paths if path.is_file()), None))
    return found - {None}


def all_behind(*files):
    """The files that these import, directly or not."""
    found = imported_by(*files)
    while more := imported_by(*found) - found:
        found |= more
    return found
