"""The built-in methods' `loss` and `select` hooks, compiled."""

import math
from typing import NamedTuple

import numpy as np

from robust_sgd.common.compiling import kernel
from robust_sgd.networks.arrays import Floats, Integers
from robust_sgd.training.convnet import CLASSES
from robust_sgd.training.engines.fused import layers
from robust_sgd.training.engines.fused.layout import Struct


class Loss(NamedTuple):
    """The choice of loss: GCE if `q` is not 0, ELR if `targets` has rows, else cross-entropy."""

    q: float = 0.0
    targets: Floats = np.empty((0, CLASSES), np.float32)
    strength: float = 0.0
    beta: float = 0.0
    clip: float = 0.0


class Selection(NamedTuple):
    """Which samples of a batch to keep: those of lowest loss if `by_loss`, or else the first."""

    by_loss: bool = False
    recent: Floats = np.empty((0, 0), np.float32)  # if it has rows, losses rank within their label


@kernel
def loss_backward(sample: Struct, label: int, index: int, kind: Loss, factor: float) -> float:
    """Return the loss, and set d_logits to `factor` times its gradient."""
    loss = layers.cross_entropy(sample, label)
    weight = math.exp(-kind.q * loss) if kind.q else 1.0
    layers.cross_entropy_backward(sample, label, loss, factor * weight)
    if len(kind.targets):
        return loss + add_elr_term(sample, loss + sample.logits[label], index, kind, factor)
    return (1 - weight) / kind.q if kind.q else loss


@kernel
def add_elr_term(sample: Struct, log_sum: float, index: int, kind: Loss, factor: float) -> float:
    """Return ELR's regulariser, after updating the target and adding its gradient to d_logits."""
    predicted, target = np.exp(sample.logits - log_sum), kind.targets[index]
    clipped = np.minimum(np.maximum(predicted, kind.clip), 1 - kind.clip)
    total, agreement, free_agreement = clipped.sum(), 0.0, 0.0
    for k in range(CLASSES):
        target[k] = kind.beta * target[k] + (1 - kind.beta) * clipped[k] / total
        agreement += target[k] * clipped[k]
        free_agreement += target[k] * predicted[k] * (clipped[k] == predicted[k])
    slope = -kind.strength / (1 - agreement)
    for k in range(CLASSES):
        free_target = target[k] * (clipped[k] == predicted[k])  # a clipped value has no gradient
        sample.d_logits[k] += factor * slope * predicted[k] * (free_target - free_agreement)
    return kind.strength * math.log(1 - agreement)


@kernel
def rank_by_label(losses: Floats, labels: Integers, recent: Floats, ranks: Floats) -> None:
    """Add the losses to `recent`, and rank each within its label as `KeepByLabel` does."""
    for position, loss in enumerate(losses):
        row = recent[labels[position]]
        for place in range(1, len(row)):
            row[place - 1] = row[place]
        row[-1] = loss
    for position, loss in enumerate(losses):
        lower, count = 0.0, 0
        for other in recent[labels[position]]:
            lower += (other < loss) + (other == loss) / 2
            count += not np.isnan(other)
        ranks[position] = lower / count if loss < np.inf else np.inf


@kernel
def keep_lowest(ranks: Floats, losses: Floats, kept: Integers) -> None:
    """Fill `kept` with the batch positions of lowest rank. Ties go by loss, then by position."""
    for position in range(len(ranks)):  # quadratic, which is fine as batches are small
        place, own = 0, (ranks[position], losses[position], position)
        for other in range(len(ranks)):
            place += (ranks[other], losses[other], other) < own
        if place < len(kept):
            kept[place] = position
