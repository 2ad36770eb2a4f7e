"""Number the classes of a user's labels, and keep their names as they are written."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.messages import UserError
from robust_sgd.inputs.features import Integers

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
MOST_CLASSES = 1000


def as_written(label: Any) -> str:
    if isinstance(label, float):
        return f"{label:.15g}"
    return (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip()


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower()


def class_key(name: str) -> Any:
    """A key that is equal for names that may mean one class, such as Cat and cat, or 1 and 1.0."""
    if not NUMBER.fullmatch(name):
        return folded(name)
    return int(name) if name.lstrip("+-").isdecimal() else float(name)


def numbered(path: str, parts: Sequence[NDArray[Any]]) -> tuple[tuple[str, ...], list[Integers]]:
    """Return the class names, and each label array in `parts` converted to class indices.

    Names are sorted numerically if all are numbers, and otherwise alphabetically. `Cat` and `cat`
    are one class, under the commoner spelling. `path` is used only in error messages.
    """
    counts = Counter(label for part in parts for label in part.tolist())
    names: dict[Any, str] = {}
    for name in (as_written(label) for label, _ in counts.most_common()):
        if folded(other := names.setdefault(class_key(name), name)) != folded(name):
            raise UserError(
                f"{path} has the labels {other} and {name}. If they are one class, write them "
                f"alike. If not, give them names that are not equal as numbers."
            )
    if len(names) > MOST_CLASSES:
        raise UserError(
            f"{path} has {len(names):,} classes, and the limit is {MOST_CLASSES:,}. If the target "
            f"is a quantity, use problem: regression."
        )
    if len(names) < 2:
        raise UserError(f"{path} has only the class {min(names.values())!r}, in any letter case")
    has_words = any(isinstance(key, str) for key in names)
    keys = sorted(names, key=lambda key: names[key].lower() if has_words else key)
    numbers = {label: keys.index(class_key(as_written(label))) for label in counts}
    labels = [np.array([numbers[label] for label in part.tolist()]) for part in parts]
    return tuple(names[key] for key in keys), labels


def class_number(label: Any, names: Sequence[str]) -> int:
    """The index in `names` of the class that a config calls `label`."""
    keys = list(map(class_key, names))
    if (key := class_key(as_written(label))) not in keys:
        raise ValueError(f"{label!r} is no class. They are {', '.join(names):.200}")
    return keys.index(key)
