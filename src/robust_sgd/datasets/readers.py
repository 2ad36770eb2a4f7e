"""Read MNIST's IDX files, checking their hashes first."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robust_sgd.datasets.source import Source

Split = Literal["train", "t10k"]
PIXEL_MEAN, PIXEL_DEVIATION = 0.1307, 0.3081


def read_idx(source: Source, folder: Path, file: str) -> NDArray[np.uint8]:
    content = source.checked(file, (folder / file).read_bytes(), folder / file)
    dimensions = content[3]
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def read_labels(source: Source, folder: Path, split: Split) -> NDArray[np.int64]:
    return read_idx(source, folder, f"{split}-labels-idx1-ubyte").astype(np.int64)


def read_pixels(source: Source, folder: Path, split: Split) -> NDArray[np.uint8]:
    """Images × channels × rows × columns."""
    return read_idx(source, folder, f"{split}-images-idx3-ubyte")[:, None]


def standardise(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    levels = (np.arange(256) / 255 - PIXEL_MEAN) / PIXEL_DEVIATION
    return levels.astype(np.float32)[pixels]
