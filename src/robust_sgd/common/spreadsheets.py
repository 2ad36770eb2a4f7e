"""Keep users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

FORMULA = re.compile(r"'*\s*(?![-+]\d+(\.\d+)?$)[=+@-]")
"""A plain number such as -1 is none."""


def as_text(field: str) -> str:
    """An apostrophe goes before text that a spreadsheet would take for a formula."""
    return f"'{field}" if FORMULA.match(field) else field


def as_typed(field: str) -> str:
    return field[1:] if field.startswith("'") and FORMULA.match(field) else field
