"""The training loop and the evaluation, the same for every engine."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.networks.engine import Engine, Floats, Integers, Masks
from robust_sgd.networks.selection import kept_count
from robust_sgd.streams import stream


class Examples(NamedTuple):
    images: Floats
    labels: Integers


class Epoch(NamedTuple):
    loss: Floats
    """For each step, the mean loss that it descended."""
    kept: Integers
    """For each step, the examples that it kept."""


class Evaluation(NamedTuple):
    loss: float
    correct: NDArray[np.bool_]


def step_decay(
    initial: float, factor: float, every: int, epochs: int, power: float = 0
) -> list[float]:
    """The learning rate of each epoch t = 1, 2, …: divided by `factor` in steps, and by t^power."""
    return [initial * factor ** -(t // every) * (t + 1) ** -power for t in range(epochs)]


def draw_masks(rng: np.random.Generator, shape: tuple[int, ...], dropout: float) -> Masks:
    """Where units survive. Four masks come from each random word, so rates resolve to 2⁻¹⁶."""
    size = int(np.prod(shape))
    words = rng.bit_generator.random_raw(-(-size // 4))
    return words.view(np.uint16)[:size].reshape(shape) >= round(dropout * 2**16)


def train(
    engine: Engine,
    examples: Examples,
    learning_rates: Sequence[float],
    *,
    batch_size: int,
    keep: float,
    dropout: float,
    seed: int,
    at_random: bool = False,
    epochs_done: int = 0,
) -> Iterator[Epoch]:
    """Train an epoch for each learning rate: reshuffled, without the last partial batch.

    `at_random` keeps as many samples as MKL-SGD would, but whatever their loss.
    """
    count = len(examples.labels)
    steps = count // batch_size
    for epoch, learning_rate in enumerate(learning_rates[epochs_done:], epochs_done):
        order = stream(seed, "order", epoch).permutation(count)
        batches = order[: steps * batch_size].reshape(steps, batch_size)
        shape = (steps, 2, batch_size, engine.dropout_units)
        masks = draw_masks(stream(seed, "dropout", epoch), shape, dropout)
        if at_random:  # a batch is in random order already
            first = kept_count(batch_size, keep)
            batches, masks = batches[:, :first], masks[:, :, :first]
        taken = engine.train(*examples, batches, masks, 1 if at_random else keep, learning_rate)
        yield Epoch(taken.loss, np.take_along_axis(batches, taken.kept, axis=1))


def evaluate(engine: Engine, examples: Examples) -> Evaluation:
    """The mean cross-entropy and the hits, with dropout off. Outputs that are not finite miss."""
    logits = engine.logits(examples.images).astype(np.float64)
    own = logits[np.arange(len(logits)), examples.labels]
    with np.errstate(invalid="ignore"):
        loss = float(np.mean(np.logaddexp.reduce(logits, axis=1) - own))
    hits = (logits.argmax(axis=1) == examples.labels) & np.isfinite(logits).all(axis=1)
    return Evaluation(loss, hits)
