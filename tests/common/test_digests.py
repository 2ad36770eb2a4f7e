import ast

import pytest

from robust_sgd.common.digests import canonical_text, text_digest

CODE = '''\
"""A module."""
LIMIT = 1.0
"""What it is."""

def f(x, scale=None):
    """A function."""
    return f"{x * LIMIT:.{scale}f}" if x else ""
'''


def canonical(code):
    return canonical_text(ast.parse(code))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIMIT = 1.0", "LIMIT = (  # why\n  1.00\n)"),
        ("A function.", "Reworded."),
        ('"""What it is."""', ""),
        ("\n", "\r\n"),
    ],
)
def test_comments_docstrings_and_formatting_do_not_count(old, new):
    assert canonical(CODE.replace(old, new)) == canonical(CODE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.0", "1"),
        ("x * LIMIT", "LIMIT * x"),
        ("=None", "=0"),
        ("=None", ""),
        ('else ""', 'else " "'),
    ],
)
def test_any_other_edit_does(old, new):
    assert canonical(CODE.replace(old, new)) != canonical(CODE)


def test_the_digest_is_the_same_in_every_python():
    """Or an upgrade of Python would orphan records. The value is from Python 3.11."""
    assert text_digest(canonical(CODE)) == "84ac12c91f3d"
