"""Fingerprints of code and text, which tie results and compiled kernels to what made them."""

import ast
import hashlib
from functools import cache
from itertools import chain
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def text_digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


def content_digest(*files: Path) -> str:
    """A digest of text files, whatever their line ends."""
    return text_digest(*(file.read_text("utf-8-sig", errors="replace") for file in files))


def files_of(*places: str) -> list[Path]:
    """The source files of these modules or packages, such as "common/streams" or "convex"."""
    found = (PACKAGE.glob(end.format(place)) for place in places for end in ("{}.py", "{}/**/*.py"))
    return sorted(chain.from_iterable(found), key=lambda file: file.parts)


@cache
def files_digest(*places: str) -> str:
    """A hash of these modules' or packages' text, for what is cheap enough to redo on any edit."""
    return content_digest(*files_of(*places))


def code_digest(*files: Path) -> str:
    """A hash of source files that comments, docstrings, formatting and messages do not change."""
    return text_digest(*map(syntax_digest, files))


@cache
def syntax_digest(file: Path) -> str:
    return text_digest(canonical_text(ast.parse(file.read_bytes()), messages=False))


def canonical_text(node: object, messages: bool = True) -> str:
    """Serialise a syntax tree for hashing, without docstrings. Unlike `ast.dump`, the text is the
    same in every Python version. Unless `messages`, what is raised is omitted too."""
    if isinstance(node, list):
        return ",".join(filter(None, (canonical_text(each, messages) for each in node)))
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return ""  # a docstring
    if isinstance(node, ast.Raise) and not messages:
        return "Raise"
    fields = ((name, value) for name, value in ast.iter_fields(node) if value is not None)
    texts = ((name, canonical_text(value, messages)) for name, value in fields)
    inside = ";".join(f"{name}={text}" for name, text in texts if text)
    return f"{type(node).__name__}({inside})"
