"""Standardise inputs for a network."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The mean and the deviation of each channel, over all training images.
MNIST_MOMENTS = [(0.1307, 0.3081)]
CIFAR_MOMENTS = [(0.4914, 0.2470), (0.4822, 0.2435), (0.4465, 0.2616)]
NUMBERS_AT_ONCE = 2**20


def standardised_pixels(
    pixels: NDArray[np.uint8], moments: list[tuple[float, float]]
) -> NDArray[np.float32]:
    images = np.empty(pixels.shape, np.float32)
    for channel, (mean, deviation) in enumerate(moments):
        levels = (np.arange(256) / 255 - mean) / deviation
        images[:, channel] = levels.astype(np.float32)[pixels[:, channel]]
    return images


def pieces(inputs: NDArray[Any]) -> list[slice]:
    """The data in parts, so that only one at a time is held in double precision."""
    rows = max(1, NUMBERS_AT_ONCE // inputs[0].size)
    return [slice(start, start + rows) for start in range(0, len(inputs), rows)]


def moments(inputs: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and the deviation of each channel of images, or of each column of a table."""
    axes, count = (0, *range(2, inputs.ndim)), inputs.size // inputs.shape[1]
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
