"""What the training loop asks of an engine."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Masks = NDArray[np.bool_]
Weights = dict[str, Floats]
"""Parameters under PyTorch's names and in its layout."""

SCORING_PASS, STEPPING_PASS = 0, 1


class Steps(NamedTuple):
    loss: Floats
    """For each step, the mean loss that it descended."""
    kept: Integers
    """For each step, the positions in its batch that it kept."""


class Engine(Protocol):
    """A network that takes MKL-SGD steps. It draws nothing: the caller supplies all randomness."""

    dropout_units: int
    """How many dropout decisions one sample needs in one pass."""

    def train(
        self,
        images: Floats,
        labels: Integers,
        batches: Integers,
        masks: Masks,
        keep: float,
        learning_rate: float,
    ) -> Steps:
        """Take one step for each row of `batches`, which indexes `images` and `labels`.

        A step scores its batch, keeps the lowest losses and descends their mean in a second pass.
        If all are kept, nothing is scored, and this is plain SGD.
        `masks[step, pass, position, unit]` is true where a unit survives dropout.
        """

    def logits(self, images: Floats) -> Floats:
        """The outputs with dropout off."""

    def weights(self) -> Weights:
        """A copy of the parameters."""
