"""One epoch of training, and the learning rates. Both are the same for every engine and method."""

import math
from typing import NamedTuple

import numpy as np

from robust_sgd.common.streams import stream
from robust_sgd.datasets.examples import Examples
from robust_sgd.networks.arrays import Floats, Integers, Masks, margins
from robust_sgd.networks.engine import Engine, Rule


class Epoch(NamedTuple):
    loss: Floats
    """For each step, the mean loss that it descended."""
    kept: Integers
    """The examples that its steps kept."""
    seen: Integers
    """The examples of its batches."""
    margins: Floats
    """For each of those, its label's logit minus the largest other."""


def step_decay(
    initial: float, factor: float, every: int, epochs: int, power: float = 0
) -> list[float]:
    """The learning rate of each epoch t = 1, 2, …: divided by `factor` in steps, and by t^power."""
    return [initial * factor ** -(t // every) * (t + 1) ** -power for t in range(epochs)]


def cosine_decay(initial: float, epochs: int, power: float = 0) -> list[float]:
    """The learning rate of each epoch t = 1, 2, …: half a cosine wave, divided by t^power."""
    waves = ((1 + math.cos(math.pi * t / epochs)) / 2 for t in range(epochs))
    return [initial * wave * (t + 1) ** -power for t, wave in enumerate(waves)]


def draw_masks(rng: np.random.Generator, shape: tuple[int, ...], dropout: float) -> Masks:
    """Where units survive. Four masks come from each random word, so rates resolve to 2⁻¹⁶."""
    size = int(np.prod(shape))
    words = rng.bit_generator.random_raw((size + 3) // 4)
    return words.view(np.uint16)[:size].reshape(shape) >= round(dropout * 2**16)


def train_epoch(
    engine: Engine,
    examples: Examples,
    used: Integers,
    rule: Rule,
    learning_rate: float,
    *,
    batch_size: int,
    dropout: float,
    seed: int,
) -> Epoch:
    """Step through the `used` examples in a new order, without the last partial batch."""
    steps = len(used) // batch_size
    order = used[stream(seed, "order", rule.epoch).permutation(len(used))]
    batches = order[: steps * batch_size].reshape(steps, batch_size)
    shape = (steps, 2, batch_size, engine.dropout_units)
    masks = draw_masks(stream(seed, "dropout", rule.epoch), shape, dropout)
    taken = engine.train(examples, batches, masks, rule, learning_rate)
    seen = batches.ravel()
    seen_margins = margins(taken.logits.reshape(len(seen), -1), examples.labels[seen])
    return Epoch(taken.loss, batches[taken.kept], seen, seen_margins)
