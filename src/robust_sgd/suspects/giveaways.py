"""Find the columns that give the labels away, and so would vouch for the wrong ones too."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.inputs.features import Integers
from robust_sgd.inputs.samples import Samples

LEAST_ROWS, LEAST_REPEATED, SHORTEST_NAME = 20, 0.95, 3


def giveaways(samples: Samples) -> list[str]:
    """The names of the columns from each of which alone every given label follows."""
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
    """Whether each value has one label, and either values repeat or each class is one range."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    label_of = np.zeros(len(counts), int)
    label_of[codes] = labels
    if (label_of[codes] != labels).any():
        return False
    classes, sizes = np.unique(labels, return_counts=True)
    repeated = np.bincount(labels, counts[codes] > 1)[classes] / sizes
    are_ranges = is_ordered and np.count_nonzero(np.diff(label_of)) < len(classes)
    return bool(are_ranges or np.median(repeated) >= LEAST_REPEATED)


def spells_out(texts: Sequence[str], labels: Sequence[str]) -> bool:
    pairs = zip(texts, labels, strict=True)
    return all(len(label) >= SHORTEST_NAME and label in text.lower() for text, label in pairs)
