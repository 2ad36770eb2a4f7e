"""Measure a finished run: its accuracy, and how well it found the wrong labels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError
from robust_sgd.experiments.training import (
    REPLAY_STEP,
    BetweenEpochs,
    Training,
    class_accuracies,
    mean_loss,
)
from robust_sgd.networks.arrays import Masks, as_array, hits

Scores = NDArray[np.float64]
"""One for each sample that the method trains on. NaN where it has none."""


def measure(training: Training) -> dict[str, Any]:
    """The fields of a record's `metrics`. It leaves the network at the epoch that is tested."""
    spec, history, test = training.spec, training.history, training.data.test
    if (spec.select or spec.method.own_class) and not any(history.curves["kept_loss"]):
        raise UserError(f"{spec.id} never took a step: its selection returned no index")
    network, picking = BetweenEpochs(training), {}
    if len(training.held_out):
        last = hits(training.engine.logits(test.inputs), test.labels)
        picking = {"last_accuracy": round(100 * last.mean(), 4)}
        picking["picked_epoch"] = training.progress.best_epoch
        network.return_to_best()
    logits = training.engine.logits(test.inputs)
    correct, wrong = hits(logits, test.labels), training.data.wrong
    first_losses, curves = history.first_losses, history.curves
    return {
        "test_accuracy": round(100 * correct.mean(), 4),
        "test_loss": rounded(mean_loss(logits, test.labels)),
        "train_loss": rounded(mean_loss(network.all_logits, training.data.training.labels)),
        "class_accuracy": class_accuracies(correct, test.labels).round(2).tolist(),
        "noise_rate": None if wrong is None else round(wrong.mean(), 6),
        "clean_share": None if wrong is None else round(float(np.mean(curves["clean_share"])), 6),
        "loss_at_step_20": rounded(first_losses[-1], 7)
        if first_losses[REPLAY_STEP - 1 :]
        else None,
        "curves": {name: [rounded(value, 4) for value in curve] for name, curve in curves.items()},
        "kept_share": round(is_kept(training).mean(), 6),
        **picking,
        **({} if wrong is None else detections(training, wrong[training.trained])),
    }


def is_kept(training: Training) -> Masks:
    return np.isin(np.arange(len(training.examples.labels)), training.kept())


def suspicion_of(training: Training) -> Scores | None:
    method, count = training.method, len(training.examples.labels)
    if method.suspicion is None:
        return None
    scores = as_array(method.suspicion)
    if scores.shape != (count,) or scores.dtype.kind not in "biuf":
        raise UserError(
            f"{type(method).__name__}.suspicion must hold {count} numbers, one a sample, but its "
            f"shape is {scores.shape}"
        )
    return scores.astype(np.float64)


def area_under_the_margin(training: Training) -> Scores | None:
    """The mean margin over a sample's training passes (Pleiss et al., 2020). Low is suspect."""
    if training.progress.margins is None:
        return None
    sums, passes = training.progress.margins
    return np.asarray(sums / np.where(passes > 0, passes, np.nan))


def detections(training: Training, wrong: Masks) -> dict[str, float | None]:
    """A method flags the samples that it leaves out, or if there are none, those above 0."""
    found: dict[str, float | None] = {}
    if (suspicion := suspicion_of(training)) is not None:
        left_out = ~is_kept(training)
        found |= detection(suspicion, left_out if left_out.any() else suspicion > 0, wrong)
    if (margins := area_under_the_margin(training)) is not None:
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
    """The chance that a wrong label scores above a right one, with ties counting half."""
    if not len(of_wrong) or not len(of_right):
        return math.nan
    ordered = np.sort(of_right)
    below, not_above = (
        np.searchsorted(ordered, of_wrong),
        np.searchsorted(ordered, of_wrong, "right"),
    )
    return float(np.mean(below + not_above) / 2 / len(ordered))


def rounded(value: float, digits: int = 6) -> float | None:
    """As a record holds it: None if it is not finite."""
    return round(float(value), digits) if math.isfinite(value) else None
