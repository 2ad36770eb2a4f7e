"""Make a classification data set from a user's file: split off a test set, and standardise."""

import hashlib
import math
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.digests import digest_of
from robust_sgd.common.errors import UserError
from robust_sgd.common.streams import stream
from robust_sgd.inputs.encoders import ENCODERS
from robust_sgd.inputs.features import Features
from robust_sgd.inputs.files import PLACES, without_digest
from robust_sgd.inputs.samples import Samples, channels_first, from_npz, from_table
from robust_sgd.training.datasets.dataset import EMBEDDED, EMBEDDING_LENGTH, Dataset
from robust_sgd.training.epochs import Examples

HELD_OUT_SHARE = 0.2
MOST_PIXELS = 320 * 320
NUMBERS_AT_ONCE = 2**20
CONVNET_SIDES = range(16, 65)
"""The image side lengths, in pixels, for which `convnet` is the default architecture. Pooling would
shrink smaller images to nothing, and larger ones would make the layer `fc1` huge."""


def own_samples(name: str) -> Samples:
    if (file := PLACES[name]).path.suffix.lower() == ".npz":
        return from_npz(file.path)
    from robust_sgd.inputs.tables import table_of  # which loads pandas

    return from_table(table_of(file))


@cache
def own_dataset(name: str, encoder: str | None = None) -> Dataset:
    path, samples = PLACES[name].path, own_samples(name)
    given, true, features = samples.labels, samples.true_labels, samples.features
    best_known = given if true is None else true
    is_test = np.arange(len(given)) >= len(given) - samples.test_rows
    if not samples.test_rows:
        is_test = held_out(best_known, samples.groups)
    inputs = channels_first(features.plain(np.flatnonzero(~is_test)))
    training = Examples(inputs[~is_test], given[~is_test])
    test = Examples(inputs[is_test], best_known[is_test])
    check_classes(path, samples, best_known[~is_test], test.labels)
    shape = training.inputs.shape[1:]
    if len(shape) == 3 and shape[1] * shape[2] > MOST_PIXELS:
        raise UserError(
            f"{path} has images of {shape[1]:,} × {shape[2]:,} pixels, and the limit is "
            f"{MOST_PIXELS:,} pixels in all. Scale them down."
        )
    mean, deviation = moments(training.inputs)
    if samples.table:  # standardising would make a rare category's indicator huge
        indicators = np.s_[:, features.numbers.shape[1] :]
        mean[indicators], deviation[indicators] = 0, 1
    dataset = Dataset(
        without_digest(name),
        lambda folder: (training, test),
        shape,
        len(samples.class_names),
        architecture=architecture_for(shape),
        protocol={"train_size": len(training.labels)},
        prepare=partial(standardised, mean, deviation),
        class_names=samples.class_names,
        true_labels=None if true is None else true[~is_test],
        has_true_test_labels=true is not None or samples.test_rows > 0,
        summary=f"{samples.summary} {about_the_split(samples, is_test)}",
    )
    if features.texts or features.images:
        return with_embeddings(dataset, features, is_test, encoder)
    return dataset.encoded_by(encoder) if encoder else dataset


def with_embeddings(
    plain: Dataset, features: Features, is_test: NDArray[np.bool_], encoder: str | None
) -> Dataset:
    """Add the embeddings of a table's texts and images to the data set of its other columns.

    Its inputs are row numbers until they are prepared. So nothing is embedded until a run needs it,
    and the data's hash does not depend on how a processor rounds.
    """
    rows = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    training, test = (
        Examples(at, part.labels) for at, part in zip(rows, plain.read(Path()), strict=True)
    )

    @cache
    def all_inputs() -> NDArray[np.float32]:
        embedded = features.embedded(ENCODERS[encoder] if encoder else None, rows[0])
        scaled = (EMBEDDING_LENGTH * each for each in embedded)
        return np.hstack([plain.prepare(features.plain(rows[0])), *scaled])

    content = hashlib.sha256(b"".join(features.content_keys)).hexdigest()
    return replace(
        plain,
        read=lambda folder: (training, test),
        shape=EMBEDDED,
        needs_an_encoder=bool(features.images),
        prepare=lambda at: all_inputs()[at],
        content_hash=content + digest_of([Features.__module__]),
    )


def about_the_split(samples: Samples, is_test: NDArray[np.bool_]) -> str:
    words = f"{np.sum(~is_test):,} rows train, and {is_test.sum():,} are the test."
    if shared := np.isin(samples.groups[is_test], samples.groups[~is_test]).sum():
        return f"{words} Of the file's own test rows, {shared:,} equal a training row."
    repeats = len(is_test) > len(np.unique(samples.groups))
    return f"{words} Equal rows, and those of a group, stay on one side." if repeats else words


def check_classes(path: Path, samples: Samples, *parts: NDArray[np.int64]) -> None:
    for array, labels in zip(("y_train", "y_test"), parts, strict=True):
        counts = np.bincount(labels, minlength=len(samples.class_names))
        name = samples.class_names[counts.argmin()]
        if samples.test_rows and not counts.all():
            raise UserError(f"{path}: the class {name!r} is absent from {array}")
        if not counts.all():
            raise UserError(
                f"{path}: the class {name!r} has one sample, or only those of one group, so it "
                f"would be absent from training or from the test. If the target is a quantity, "
                f"use problem: regression."
            )


def held_out(labels: NDArray[np.int64], groups: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return a mask of the test rows: about a fifth of each class, whatever the run's seed.
    Rows that share an id in `groups` all fall on the same side of the split."""
    order = stream(0, "held out").permutation(len(labels))
    order = order[np.sort(np.unique(groups[order], return_index=True)[1])]  # one row of each group
    tested = []
    for label in np.unique(labels):
        members = order[labels[order] == label]
        tested.append(members[: max(1, round(HELD_OUT_SHARE * len(members)))])
    return np.isin(groups, groups[np.concatenate(tested)])


def architecture_for(shape: tuple[int, ...]) -> str:
    if len(shape) != 3 or min(shape[1:]) < CONVNET_SIDES.start:
        return "mlp"
    return "convnet" if max(shape[1:]) in CONVNET_SIDES else "resnet18"


def pieces(inputs: NDArray[Any]) -> list[slice]:
    """Slices that split the rows into chunks, so that only one at a time is held as float64."""
    rows = max(1, NUMBERS_AT_ONCE // max(1, inputs[0].size))
    return [slice(start, start + rows) for start in range(0, len(inputs), rows)]


def moments(inputs: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and standard deviation of each channel of images, or of each column of a table."""
    axes, count = (0, *range(2, inputs.ndim)), len(inputs) * math.prod(inputs.shape[2:])
    sums = [inputs[piece].sum(axes, float, keepdims=True) for piece in pieces(inputs)]
    mean = np.sum(sums, axis=0) / count
    squares = [np.square(inputs[piece] - mean).sum(axes, keepdims=True) for piece in pieces(inputs)]
    deviation = np.sqrt(np.sum(squares, axis=0) / count)
    return mean, np.where(deviation > 1e-12 * np.abs(mean), deviation, 1)


def standardised(mean: Any, deviation: Any, inputs: NDArray[Any]) -> NDArray[np.float32]:
    prepared = np.empty(inputs.shape, np.float32)
    for piece in pieces(inputs):
        prepared[piece] = (inputs[piece] - mean) / deviation
    return prepared
