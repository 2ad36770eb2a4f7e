"""A user's file as a data set to classify."""

from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError
from robust_sgd.common.streams import stream
from robust_sgd.datasets.dataset import Dataset
from robust_sgd.datasets.examples import Examples
from robust_sgd.datasets.scaling import moments, standardised
from robust_sgd.own.csv_files import read_csv
from robust_sgd.own.files import PLACES, without_digest
from robust_sgd.own.npz_files import Part, read_npz

HELD_OUT_SHARE = 0.2
CHANNEL_COUNTS = (1, 3, 4)
CONVNET_SIDES = range(16, 65)
"""Smaller images do not survive its two poolings, and larger ones make its dense layer huge."""


@cache
def own_dataset(name: str) -> Dataset:
    file = PLACES[name]
    if file.path.suffix.lower() == ".npz":
        parts = [part for part in read_npz(file.path) if part]
    else:
        table = read_csv(file.path, file.part, file.true_target, file.ignore)
        truth = np.array(table.true_targets, object) if file.true_target else None
        parts = [Part(table.features, np.array(table.targets, object), truth)]
    truths = [] if parts[0].true_targets is None else [parts[0].true_targets]
    names, labels = numbered([part.targets for part in parts] + truths)
    true_labels = labels.pop() if truths else None
    examples = [Examples(channels_first(p.inputs), y) for p, y in zip(parts, labels, strict=True)]
    check_classes(file.path, names, examples)
    if len(examples) == 1:
        [(inputs, given)] = examples
        best_known = given if true_labels is None else true_labels
        check_classes(file.path, names, [Examples(inputs, best_known)])
        is_test = held_out(best_known)
        examples = [Examples(inputs[~is_test], given[~is_test])]
        examples += [Examples(inputs[is_test], best_known[is_test])]
        true_labels = None if true_labels is None else true_labels[~is_test]
    training, test = examples
    shape = training.inputs.shape[1:]
    return Dataset(
        without_digest(name),
        lambda folder: (training, test),
        shape,
        len(names),
        architecture=architecture_for(shape),
        protocol={"train_size": len(training.labels)},
        prepare=partial(standardised, *moments(training.inputs)),
        class_names=names,
        true_labels=true_labels,
    )


def class_name(label: Any) -> str:
    """`Cat` and `cat` are one class, and so are 1 and 1.0."""
    text = (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip()
    with suppress(ValueError):
        return str(int(text))
    with suppress(ValueError):
        return f"{float(text):.15g}"
    return text.lower()


def numbered(targets: list[NDArray[Any]]) -> tuple[tuple[str, ...], list[NDArray[np.int64]]]:
    """The classes' names, in numeric or else alphabetic order, and each part's class numbers."""
    name_of = {label: class_name(label) for part in targets for label in set(part.tolist())}
    names = sorted(set(name_of.values()))
    with suppress(ValueError):
        names = sorted(names, key=float)
    numbers = {name: number for number, name in enumerate(names)}
    labels = [np.array([numbers[name_of[each]] for each in part.tolist()]) for part in targets]
    return tuple(names), labels


def check_classes(path: Path, names: tuple[str, ...], parts: list[Examples]) -> None:
    if len(names) < 2:
        raise UserError(f"{path} has only the class {names[0]!r}")
    sizes = [np.bincount(part.labels, minlength=len(names)) for part in parts]
    if len(parts) == 1 and sizes[0].min() < 2:
        raise UserError(
            f"{path}: the class {names[sizes[0].argmin()]!r} has one sample, so it would be absent "
            f"from training or from the test. If the target is a quantity, use problem: regression."
        )
    for array, counts in zip(("y_train", "y_test"), sizes, strict=False):
        if not counts.all():
            raise UserError(f"{path}: the class {names[counts.argmin()]!r} is absent from {array}")


def held_out(labels: NDArray[np.int64]) -> NDArray[np.bool_]:
    """A fifth of each class is the test set. It is the same for every seed."""
    order = stream(0, "held out").permutation(len(labels))
    by_class = order[np.argsort(labels[order], kind="stable")]
    is_test = np.zeros(len(labels), bool)
    for members in np.split(by_class, np.cumsum(np.bincount(labels))[:-1]):
        is_test[members[: max(1, round(HELD_OUT_SHARE * len(members)))]] = True
    return is_test


def channels_first(inputs: NDArray[Any]) -> NDArray[Any]:
    if inputs.ndim == 3:
        return inputs[:, None]
    last = inputs.ndim == 4 and inputs.shape[3] in CHANNEL_COUNTS
    return (
        inputs.transpose(0, 3, 1, 2) if last and inputs.shape[1] not in CHANNEL_COUNTS else inputs
    )


def architecture_for(shape: tuple[int, ...]) -> str:
    if len(shape) != 3 or min(shape[1:]) < CONVNET_SIDES.start:
        return "mlp"
    return "convnet" if max(shape[1:]) in CONVNET_SIDES else "resnet18"
