"""A run's metrics: accuracy, loss, and how well it detected the wrong labels."""

import math
from typing import Any

import numpy as np

from robust_sgd.networks.arrays import Floats, Integers, Masks, Scores, cross_entropies


def percent(correct: Masks) -> float:
    return float(round(100 * correct.mean(), 4))


def class_accuracies(correct: Masks, labels: Integers) -> Any:
    """The percentage of each class's samples that are correct."""
    return 100 * (np.bincount(labels, correct) / np.bincount(labels))


def mean_loss(logits: Floats, labels: Integers) -> float:
    with np.errstate(invalid="ignore"):
        return float(np.mean(cross_entropies(logits, labels)))


def detections(
    wrong: Masks, kept: Masks, suspicion: Scores | None, margins: Scores | None
) -> dict[str, float | None]:
    """Return the AUC, precision and recall of detecting wrong labels, by `suspicion` and `margins`.

    For `suspicion`, the flagged samples are those not `kept`, or if all are kept, those with a
    suspicion above 0. For `margins`, they are those with a negative margin.
    """
    found: dict[str, float | None] = {}
    if suspicion is not None:
        found |= detection(suspicion, suspicion > 0 if kept.all() else ~kept, wrong)
    if margins is not None:
        seen = ~np.isnan(margins)
        by_margin = detection(-margins[seen], margins[seen] < 0, wrong[seen])
        found |= {f"margin_{name}": value for name, value in by_margin.items()}
    return found


def detection(scores: Scores, flagged: Masks, wrong: Masks) -> dict[str, float | None]:
    caught = np.sum(flagged & wrong)
    return {
        "auc": rounded(area_under_roc(scores[wrong], scores[~wrong])),
        "precision": rounded(caught / flagged.sum()) if flagged.any() else None,
        "recall": rounded(caught / wrong.sum()) if wrong.any() else None,
    }


def area_under_roc(of_wrong: Scores, of_right: Scores) -> float:
    """The probability that a wrong label scores above a right one, with ties counting half."""
    if not len(of_wrong) or not len(of_right):
        return math.nan
    ordered = np.sort(of_right)
    below, not_above = ordered.searchsorted(of_wrong), ordered.searchsorted(of_wrong, "right")
    return float(np.mean(below + not_above) / 2 / len(ordered))


def rounded(value: float, digits: int = 6) -> float | None:
    """The value rounded for a run's record, or None if it is not finite."""
    return round(float(value), digits) if math.isfinite(value) else None
