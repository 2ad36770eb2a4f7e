"""CIFAR-10N: the labels that people gave to CIFAR-10's training images."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robust_sgd.datasets.source import SOURCES

SOURCE, DATASET, FILE = "cifar10n", "cifar10", "CIFAR-10_human.pt"
OFFSETS = {"human-aggregate": 400_346, "human-worst": 800_414, "human-random1": 1_200_484}
"""Where each set of labels starts in the file, by the name of its noise."""


def read_human_labels(folder: Path, noise: str) -> NDArray[np.int64]:
    """The file is a pickle. Once its hash is right, the labels can be read without running it."""
    source, path = SOURCES[SOURCE], folder / FILE
    content = source.checked(FILE, path.read_bytes(), path)
    return np.frombuffer(content, "<i8", source.train_images, OFFSETS[noise]).astype(np.int64)
