"""The `Dataset` class, which describes a data set and how to read it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.inputs.downloads.source import Source
from robust_sgd.inputs.encoders import ENCODERS, embeddings
from robust_sgd.inputs.samples import as_pictures, check_images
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


def as_floats(inputs: NDArray[Any]) -> NDArray[np.float32]:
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
    prepare: Callable[[NDArray[Any]], NDArray[np.float32]] = as_floats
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
