"""Find the columns that give the labels away, and so would vouch for the wrong ones too."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.inputs.features import Integers
from robust_sgd.inputs.samples import Samples

LEAST_ROWS, LEAST_REPEATED, MOST_STALE, SHORTEST_NAME = 20, 0.95, 0.03, 3


def giveaways(samples: Samples) -> list[str]:
    """The names of the columns that each repeat the given labels, or one class of them."""
    features, labels = samples.features, samples.labels
    # Copies of a row would make any column seem to code the label.
    pairs = np.c_[features.groups(), labels]
    rows = np.unique(pairs, axis=0, return_index=True)[1]
    if len(rows) < LEAST_ROWS or features.numbers.ndim != 2:
        return []
    numbers = zip(features.number_names, features.numbers.T, strict=True)
    found = [name for name, values in numbers if decides(values[rows], labels[rows], True)]
    categories = features.categories.items()
    found += (name for name, values in categories if decides(values[rows], labels[rows], False))
    names = [samples.class_names[label].lower() for label in labels]
    found += (name for name, texts in features.texts.items() if spells_out(texts, names))
    return list(dict.fromkeys(found))


def decides(values: NDArray[Any], labels: Integers, is_ordered: bool) -> bool:
    """Whether one value marks a class, or each value has one label and is no measurement."""
    if (is_given := ~np.isnan(values)).mean() > 0.5:
        values, labels = values[is_given], labels[is_given]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    classes, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        return False
    if len(counts) <= len(classes) + 1:  # a code or an indicator, even if a few cells are stale
        both = np.zeros((len(counts), len(classes)))
        np.add.at(both, (codes, labels), 1)
        mismatches = counts[:, None] + sizes - 2 * both
        smaller = np.minimum(sizes, len(labels) - sizes)
        if ((mismatches <= MOST_STALE * smaller) & (smaller >= LEAST_ROWS / 2)).any():
            return True
    label_of = np.zeros(len(counts), int)
    label_of[codes] = labels
    repeated = np.bincount(labels, counts[codes] > 1) / sizes
    are_ranges = is_ordered and np.count_nonzero(np.diff(label_of)) < len(classes)
    is_pure = (label_of[codes] == labels).all()
    return bool(is_pure and (are_ranges or np.median(repeated) >= LEAST_REPEATED))


def spells_out(texts: Sequence[str], labels: Sequence[str]) -> bool:
    pairs = zip(texts, labels, strict=True)
    return all(len(label) >= SHORTEST_NAME and label in text.lower() for text, label in pairs)
