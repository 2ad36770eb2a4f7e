"""A method on a convex problem: a selection × a loss × a model from some start, or an estimator.

This is the only module that reads a method's name, such as `truncated min2`.
"""

import re
from dataclasses import dataclass
from typing import Self

from robust_sgd.convex.arguments import MOST_DRAWN
from robust_sgd.convex.losses import LOSSES
from robust_sgd.convex.models import MODELS
from robust_sgd.study.estimators import ESTIMATORS

STARTS = ("random", "least_squares")
MODEL_LABELS = {"linear": "SGD", "bundle_floored": "Floored bundle", "prox_linear": "Prox-linear"}
SELECTION = re.compile(r"(?P<kind>min|median|rank(?P<rank>[1-9]\d*)of)(?P<k>[1-9]\d*)")


@dataclass(frozen=True)
class Selection:
    """Draw k samples, and step on the one whose loss has this rank, counted from the lowest."""

    rank: int
    k: int
    label: str


def selection_named(name: str) -> Selection:
    if name == "uniform":
        return Selection(1, 1, "uniform")
    if match := SELECTION.fullmatch(name):
        if (k := int(match["k"])) > MOST_DRAWN:
            raise ValueError(f"{name!r} draws {k:,} samples, and the limit is {MOST_DRAWN:,}")
        if match["kind"] == "min":
            return Selection(1, k, f"lowest of {k}")
        if match["kind"] == "median":
            return Selection((k + 1) // 2, k, f"median of {k}")
        if int(match["rank"]) <= k:
            return Selection(int(match["rank"]), k, f"rank {match['rank']} of {k}")
    raise ValueError(f"{name!r} is not uniform, or of the form min2, median3 or rank2of5")


@dataclass(frozen=True)
class ConvexMethod:
    model: str = "linear"
    selection: str = "uniform"
    start: str = "random"
    loss: str = ""
    """The method's own loss, or "" to use the grid's."""

    @classmethod
    def named(cls, name: str) -> Self:
        """Parse a method's name, such as `truncated min5` or `torrent`. Word order is free."""
        words, parts = name.lower().replace("-", "_").replace(",", " ").split(), {}
        if len(words) == 1 and words[0] in ESTIMATORS:
            return cls(words[0])
        for word in words:
            part = part_named(word)
            if part in parts:
                raise ValueError(f"{name!r} has more than one {part}")
            parts[part] = "linear" if word == "sgd" else word
        return cls(**parts)

    @property
    def is_estimator(self) -> bool:
        return self.model in ESTIMATORS

    @property
    def name(self) -> str:
        """The method's name in CSV files: its model, followed by its selection, start and loss
        where those differ from the defaults."""
        parts = [self.model, self.selection, self.start, self.loss]
        return " ".join(part for part in parts if part not in ("uniform", "random", ""))

    @property
    def label(self) -> str:
        if self.is_estimator:
            return ESTIMATORS[self.model].label
        selection = selection_named(self.selection)
        label = MODEL_LABELS.get(self.model, self.model.capitalize())
        if self.selection != "uniform":
            if self.model != "linear":
                label = f"{label}, {selection.label}"
            elif selection.rank == 1:
                label = f"MKL-SGD, k = {selection.k}"
            else:
                label = selection.label.capitalize()
        if self.loss:
            label = f"{label}, {self.loss.replace('huber', 'Huber')} loss"
        return label if self.start == "random" else f"{label}, least-squares start"


def part_named(word: str) -> str:
    """The field of `ConvexMethod` that this word of a method's name sets."""
    for part, names in {"model": (*MODELS, "sgd"), "loss": LOSSES, "start": STARTS}.items():
        if word in names:
            return part
    if word != "uniform" and not SELECTION.fullmatch(word):
        raise ValueError(
            f"{word!r} is not a model ({', '.join(MODELS)}), a loss, a selection such as min5, or, "
            f"on its own, one of {', '.join(ESTIMATORS)}"
        )
    selection_named(word)
    return "selection"
