"""An epoch's batches, dropout masks and augmentation, which all engines share."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.streams import stream
from robust_sgd.networks.arrays import Integers, Masks

PADDING = 4
MOVES = (2 * PADDING + 1, 2 * PADDING + 1, 2)
"""How many choices an augmented image has for its top, its left side and its mirroring."""
SCORING_PASS, STEPPING_PASS = 0, 1


class Examples(NamedTuple):
    inputs: NDArray[Any]
    labels: Integers
    """Each input's class index, counted from 0."""


class Epoch(NamedTuple):
    """One epoch's random draws, which methods with the same seed share."""

    number: int
    """The epoch's index, counted from 0."""
    batches: Integers
    """A row of sample indices for each step."""
    masks: Masks
    """`masks[step, pass, position, unit]` is true where a unit survives dropout."""
    moves: Integers | None = None
    """For each example, the number of its crop and flip, if the run augments."""


def draw_epoch(
    number: int, used: Integers, batch_size: int, dropout_units: int, dropout: float, seed: int
) -> Epoch:
    """Shuffle the `used` samples into batches, dropping a partial one, and draw dropout masks."""
    steps = len(used) // batch_size
    order = used[stream(seed, "order", number).permutation(len(used))]
    shape = (steps, 2, batch_size, dropout_units)
    masks = draw_masks(stream(seed, "dropout", number), shape, dropout)
    return Epoch(number, order[: steps * batch_size].reshape(steps, batch_size), masks)


def draw_masks(rng: np.random.Generator, shape: tuple[int, ...], dropout: float) -> Masks:
    """Draw masks that are true where a unit survives dropout, from 16 random bits for each."""
    size = int(np.prod(shape))
    words = rng.bit_generator.random_raw((size + 3) // 4)
    return words.view(np.uint16)[:size].reshape(shape) >= round(dropout * 2**16)


def draw_moves(rng: np.random.Generator, count: int) -> Integers:
    """Draw for each image a shift by up to `PADDING` pixels, and a flip (He et al., 2016)."""
    return np.asarray(np.ravel_multi_index(tuple(rng.integers(MOVES, size=(count, 3)).T), MOVES))


def flipped_and_cropped(images: NDArray[Any], moves: Integers) -> NDArray[Any]:
    """Apply each image's move. The padding is zero, which is the mean of a standardised image."""
    height, width = images.shape[2:]
    moved, margins = np.empty_like(images), [(0, 0), (0, 0), (PADDING,) * 2, (PADDING,) * 2]
    for move in np.unique(moves):
        chosen, (top, left, mirrored) = moves == move, np.unravel_index(move, MOVES)
        crops = np.pad(images[chosen], margins)[..., top : top + height, left : left + width]
        moved[chosen] = crops[..., ::-1] if mirrored else crops
    return moved


def pixel_sources(height: int, width: int) -> Integers:
    """For each move, the pixel that each pixel comes from, counted from 1, or 0 for padding."""
    moves = np.arange(math.prod(MOVES))
    numbered = np.tile(1 + np.arange(height * width).reshape(height, width), (len(moves), 1, 1, 1))
    return flipped_and_cropped(numbered, moves).reshape(len(moves), -1)
