"""Read MNIST's IDX files and CIFAR-10's binary batches."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robust_sgd.datasets.examples import Examples

MNIST_SHAPE, CIFAR_SHAPE = (1, 28, 28), (3, 32, 32)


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
