"""The data sets that a config can name: MNIST, CIFAR-10, or one made of a user's file."""

import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.digests import code_digest, files_of
from robust_sgd.common.messages import UserError
from robust_sgd.common.streams import stream
from robust_sgd.inputs.downloads import SOURCES, Source
from robust_sgd.inputs.encoders import ENCODERS, embeddings
from robust_sgd.inputs.features import Features
from robust_sgd.inputs.files import OWN_FILES, without_digest
from robust_sgd.inputs.images import is_deep
from robust_sgd.inputs.samples import Samples, as_pictures, channels_first, check_images, samples_in
from robust_sgd.networks.arrays import Floats
from robust_sgd.training.epochs import Examples

EMBEDDED = (0,)
"""The shape of embeddings, whose length is known only once they are computed."""
EMBEDDING_LENGTH = 5
"""An embedding is scaled to this length, so that it weighs as much as 25 standardised columns."""


class Contents(NamedTuple):
    """A data set's sizes and hash, so that configs and records can be checked without the data."""

    train_size: int
    test_class_sizes: tuple[int, ...]
    data_hash: str


def as_floats(inputs: NDArray[Any]) -> Floats:
    return inputs.astype(np.float32)


@dataclass(frozen=True)
class Dataset:
    label: str
    read: Callable[[Path], tuple[Examples, Examples]]
    """A function that returns the training set and the test set, given the download folder."""
    shape: tuple[int, ...]
    """The shape of one input. Images are channels × rows × columns."""
    classes: int
    architecture: str = "mlp"
    protocol: Mapping[str, Any] = field(default_factory=dict)
    """The default settings for experiments on this data set."""
    costly: bool = False
    """Whether runs on this data set are slow. If so, they are trained only on request, and their
    records can be published so that others need not retrain them."""
    source: Source | None = None
    """The files that must be downloaded for it."""
    prepare: Callable[[NDArray[Any]], Floats] = as_floats
    """A function that turns the raw inputs of the drawn subset into a network's inputs."""
    class_names: tuple[str, ...] = ()
    """The names of the classes in a user's file."""
    true_labels: NDArray[np.int64] | None = None
    """The training set's true labels, if a user's file has them beside the given ones."""
    has_true_test_labels: bool = True
    needs_an_encoder: bool = False
    content_hash: str = ""
    """A hash of what the inputs stand for, if they are row numbers that `prepare` looks up."""
    summary: str = ""
    """A description of what was read from a user's file, and how it was prepared."""

    def load(self, folder: Path) -> tuple[Examples, Examples]:
        """Check the files' hashes, and return the training set and the test set."""
        if self.source:
            for name in self.source.files:
                self.source.checked(name, (folder / name).read_bytes(), folder / name)
        return self.read(folder)

    def encoded_by(self, encoder: str) -> "Dataset":
        """The same images, of which a network gets the encoder's embeddings instead of pixels."""
        check_images(self.shape)
        return replace(
            self,
            shape=EMBEDDED,
            architecture="mlp",
            protocol={"train_size": self.contents.train_size},
            prepare=lambda x: EMBEDDING_LENGTH * embeddings(ENCODERS[encoder], as_pictures(x)),
        )

    @cached_property
    def contents(self) -> Contents:
        if source := self.source:
            return Contents(source.train_images, source.test_class_sizes, source.data_hash)
        training, test = self.read(Path())  # nothing is downloaded, so the folder is not used
        data_hash = hashlib.sha256(self.content_hash.encode())
        for array in (*training, *test, self.true_labels):
            data_hash.update(b"" if array is None else array.tobytes())
        class_sizes = np.bincount(test.labels, minlength=self.classes)
        return Contents(len(training.labels), tuple(class_sizes.tolist()), data_hash.hexdigest())


MNIST_SHAPE, CIFAR_SHAPE = (1, 28, 28), (3, 32, 32)
# The mean and the standard deviation of each channel, over all training images.
MNIST_MOMENTS = [(0.1307, 0.3081)]
CIFAR_MOMENTS = [(0.4914, 0.2470), (0.4822, 0.2435), (0.4465, 0.2616)]
CIFAR10N = SOURCES["cifar10n"]
HUMAN_LABELS = {"human-aggregate": 400_346, "human-worst": 800_414, "human-random1": 1_200_484}
"""The byte offset of each set of labels in CIFAR-10N's file, by the name of its noise."""


def read_idx(file: Path) -> NDArray[np.uint8]:
    content = file.read_bytes()
    dimensions = content[3]
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def read_mnist(folder: Path) -> tuple[Examples, Examples]:
    def part(name: str) -> Examples:
        pixels = read_idx(folder / f"{name}-images-idx3-ubyte")
        labels = read_idx(folder / f"{name}-labels-idx1-ubyte")
        return Examples(pixels.reshape(-1, *MNIST_SHAPE), labels.astype(np.int64))

    return part("train"), part("t10k")


def read_cifar(folder: Path) -> tuple[Examples, Examples]:
    def part(*names: str) -> Examples:
        content = b"".join((folder / name).read_bytes() for name in names)
        # Each row is a label, then the pixels.
        rows = np.frombuffer(content, np.uint8).reshape(-1, 1 + math.prod(CIFAR_SHAPE))
        return Examples(rows[:, 1:].reshape(-1, *CIFAR_SHAPE), rows[:, 0].astype(np.int64))

    training = part(*(f"data_batch_{number}.bin" for number in range(1, 6)))
    return training, part("test_batch.bin")


def read_human_labels(folder: Path, noise: str) -> NDArray[np.int64]:
    """Read CIFAR-10N labels by byte offset after a hash check, so that no pickle is executed."""
    [path] = (folder / name for name in CIFAR10N.files)
    content = CIFAR10N.checked(path.name, path.read_bytes(), path)
    labels = np.frombuffer(content, "<i8", CIFAR10N.train_images, HUMAN_LABELS[noise])
    return labels.astype(np.int64)


def standardised_pixels(pixels: NDArray[np.uint8], moments: list[tuple[float, float]]) -> Floats:
    images = np.empty(pixels.shape, np.float32)
    for channel, (mean, deviation) in enumerate(moments):
        levels = (np.arange(256) / 255 - mean) / deviation
        images[:, channel] = levels.astype(np.float32)[pixels[:, channel]]
    return images


MNIST = Dataset(
    "MNIST",
    read_mnist,
    MNIST_SHAPE,
    classes=10,
    architecture="convnet",
    costly=True,
    source=SOURCES["mnist"],
    prepare=partial(standardised_pixels, moments=MNIST_MOMENTS),
)
ALL_DIGITS = {"train_size": SOURCES["digits"].train_images}
DIGITS = replace(MNIST, label="Digits", protocol=ALL_DIGITS, costly=False, source=SOURCES["digits"])
CIFAR10 = Dataset(
    "CIFAR-10",
    read_cifar,
    CIFAR_SHAPE,
    classes=10,
    architecture="resnet18",
    protocol={"train_size": 50_000, "epochs": 200, "batch_size": 16, "decay_every": 90},
    costly=True,
    source=SOURCES["cifar10"],
    prepare=partial(standardised_pixels, moments=CIFAR_MOMENTS),
)


HELD_OUT_SHARE = 0.2
MOST_PIXELS = 320 * 320
NUMBERS_AT_ONCE = 2**20
CONVNET_SIDES = range(16, 65)
"""The image side lengths, in pixels, for which `convnet` is the default architecture. Pooling would
shrink smaller images to nothing, and larger ones would make the layer `fc1` huge."""


@cache
def own_dataset(name: str, encoder: str | None = None) -> Dataset:
    path, samples = OWN_FILES[name].path, samples_in(OWN_FILES[name])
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
    training, test = map(Examples, rows, (part.labels for part in plain.read(Path())))

    @cache
    def all_inputs() -> Floats:
        embedded = features.embedded(ENCODERS[encoder] if encoder else None, rows[0])
        scaled = (EMBEDDING_LENGTH * each for each in embedded)
        return np.hstack([plain.prepare(features.plain(rows[0])), *scaled])

    content = hashlib.sha256(b"".join(features.content_keys)).hexdigest()
    # Earlier records ignored a text model's prefix and pooling, and scaled deep images otherwise.
    pictures = (each for column in features.images.values() for each in column)
    content += "2" if (encoder and not features.images) or any(map(is_deep, pictures)) else ""
    return replace(
        plain,
        read=lambda folder: (training, test),
        shape=EMBEDDED,
        needs_an_encoder=bool(features.images),
        prepare=lambda at: all_inputs()[at],
        content_hash=content + code_digest(*files_of("inputs/features")),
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


def standardised(mean: Any, deviation: Any, inputs: NDArray[Any]) -> Floats:
    prepared = np.empty(inputs.shape, np.float32)
    for piece in pieces(inputs):
        prepared[piece] = (inputs[piece] - mean) / deviation
    return prepared


DATASETS = {"mnist": MNIST, "digits": DIGITS, "cifar10": CIFAR10}


def dataset_named(name: str, encoder: str | None = None) -> Dataset:
    if name not in DATASETS:
        return own_dataset(name, encoder)
    return DATASETS[name].encoded_by(encoder) if encoder else DATASETS[name]


def is_at_hand(name: str) -> bool:
    """Whether `name` is a built-in data set or a user's file that a config has registered. Such
    names include a content hash, so this is false for the name that a file had before an edit."""
    return name in DATASETS or name in OWN_FILES


def dataset_label(name: str) -> str:
    return DATASETS[name].label if name in DATASETS else without_digest(name)


def score_name(name: str, noise: str) -> str:
    """What to call the share of a data set's test labels that a network predicts."""
    is_accuracy = noise != "given" or dataset_named(name).has_true_test_labels
    return "Test accuracy" if is_accuracy else "Agreement with the given labels"
