"""Read MNIST's IDX files and CIFAR-10's binary batches, checking their hashes first."""

import math
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robust_sgd.datasets.source import Source

Split = Literal["train", "t10k"]
MOMENTS = {1: [(0.1307, 0.3081)], 3: [(0.4914, 0.2470), (0.4822, 0.2435), (0.4465, 0.2616)]}
"""The mean and deviation of each channel over all training images, by the number of channels."""
CIFAR_SHAPE = (3, 32, 32)


def read_file(source: Source, folder: Path, file: str) -> bytes:
    return source.checked(file, (folder / file).read_bytes(), folder / file)


def read_idx(source: Source, folder: Path, file: str) -> NDArray[np.uint8]:
    content = read_file(source, folder, file)
    dimensions = content[3]
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def read_batches(source: Source, folder: Path, split: Split) -> NDArray[np.uint8]:
    """A row for each image: its label, then its pixels."""
    files = [file for file in source.files if file.startswith("data") == (split == "train")]
    content = b"".join(read_file(source, folder, file) for file in sorted(files))
    return np.frombuffer(content, np.uint8).reshape(-1, 1 + math.prod(CIFAR_SHAPE))


def read_labels(source: Source, folder: Path, split: Split) -> NDArray[np.int64]:
    if source.name == "cifar10":
        return read_batches(source, folder, split)[:, 0].astype(np.int64)
    return read_idx(source, folder, f"{split}-labels-idx1-ubyte").astype(np.int64)


def read_pixels(source: Source, folder: Path, split: Split) -> NDArray[np.uint8]:
    """Images × channels × rows × columns."""
    if source.name == "cifar10":
        return read_batches(source, folder, split)[:, 1:].reshape(-1, *CIFAR_SHAPE)
    return read_idx(source, folder, f"{split}-images-idx3-ubyte")[:, None]


def standardise(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    images = np.empty(pixels.shape, np.float32)
    for channel, (mean, deviation) in enumerate(MOMENTS[pixels.shape[1]]):
        levels = (np.arange(256) / 255 - mean) / deviation
        images[:, channel] = levels.astype(np.float32)[pixels[:, channel]]
    return images
