"""The NumPy arithmetic that the methods and the evaluation share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Masks = NDArray[np.bool_]
Scores = NDArray[np.float64]
"""A score for each sample that a method trains on, or NaN for a sample that has none."""
Weights = dict[str, Floats]
"""A network's parameters, under PyTorch's names and in its layout."""


def as_array(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):  # a tensor, on any device and maybe of a type that NumPy lacks
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values
        return np.asarray(values.numpy())
    return np.asarray(values)


def as_indices(chosen: Any, count: int) -> Integers:
    """Convert indices or a mask over `count` samples to indices. Errors say what was expected."""
    values = as_array(chosen)
    if values.dtype.kind == "b" and values.shape == (count,):
        return np.flatnonzero(values)
    is_whole = values.dtype.kind in "iu" or not values.size
    if values.ndim > 1 or not is_whole or ((values < 0) | (values >= count)).any():
        raise ValueError(
            f"indices from 0 to {count - 1} or a boolean mask of that length, and not this "
            f"{type(chosen).__name__} of {values.dtype} with shape {values.shape}"
        )
    if values.size == count > len(np.unique(values)) and values.max() <= 1:
        raise ValueError("indices or a boolean mask, and not a mask of 0 and 1. Add `.bool()`")
    return values.astype(np.int64).ravel()


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def cross_entropies(logits: Floats, labels: Integers) -> NDArray[np.float64]:
    exact = logits.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.logaddexp.reduce(exact, axis=1) - exact[np.arange(len(exact)), labels])


def hits(logits: Floats, labels: Integers) -> Masks:
    """Return a mask of the correctly classified samples. Non-finite logits count as an error."""
    return np.asarray((logits.argmax(axis=1) == labels) & np.isfinite(logits).all(axis=1))


def margins(scores: Floats, labels: Integers) -> Floats:
    """Each sample's margin: its label's score minus the highest score of any other class."""
    is_own = np.arange(scores.shape[1]) == labels[:, None]
    with np.errstate(invalid="ignore"):
        return np.asarray(scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1))
