"""Draw a training subset and corrupt its labels."""

import io
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from robust_sgd.files import write_atomically
from robust_sgd.streams import stream

Noise = Literal["directed", "random"]
CLASSES = 10
DIRECTED_SHIFT = 2


class NoisyLabels(NamedTuple):
    subset: NDArray[np.int64]
    """Indices into the training images."""
    labels: NDArray[np.int64]
    wrong: NDArray[np.bool_]

    def save(self, path: Path) -> None:
        np.savez_compressed(archive := io.BytesIO(), **self._asdict())
        write_atomically(path, archive.getvalue())

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as archive:
            return cls(**archive)


def corrupt(
    true_labels: NDArray[np.int64], size: int, noise: Noise, eps: float, seed: int
) -> NoisyLabels:
    """Draw `size` samples and give each a wrong label with probability `eps`.

    For one seed, both noise models hit the same samples, and a higher rate hits a superset.
    """
    subset = stream(seed, "subset").permutation(len(true_labels))[:size]
    rng = stream(seed, "corruption")
    wrong = rng.random(size) < eps
    shift = DIRECTED_SHIFT if noise == "directed" else rng.integers(1, CLASSES, size)
    return NoisyLabels(subset, (true_labels[subset] + wrong * shift) % CLASSES, wrong)
