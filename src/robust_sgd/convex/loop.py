"""The solver's loop, compiled for each loss, model and constraint. Callers sample and validate."""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.simd import aligned_zeros
from robust_sgd.convex.kernels import inlined, specialised
from robust_sgd.convex.losses import LOSSES, Array, Step, Value
from robust_sgd.convex.models import MODELS, SCRATCH_ROWS
from robust_sgd.convex.regions import REGION_MODELS, REGIONS, Site, SiteStep
from robust_sgd.convex.vectors import advance, dot, subtract, with_width

Indices = NDArray[np.int64]
Compiled = Callable[..., Any]
LARGEST = sys.float_info.max

# Placeholders, which `specialised` replaces in each compiled copy of the functions below.
loss_value, model_step, ONE_BLOCK = cast(Value, None), cast(Step, None), False
site_step, project, CLOSED_FORM = cast(SiteStep, None), REGIONS["free"].project, True


class PaddedRows(NamedTuple):
    features: Array
    """The features, with shape samples × parts × padded width. There is one part, which all blocks
    of x share, unless the loss gives each half of x its own features."""
    norms: Array
    """The squared norms ‖a_j‖², with shape samples × blocks."""
    targets: Array


class Iterates(NamedTuple):
    """The last iterate, and the iterates' sum and moving average. Each is blocks × padded width."""

    last: Array
    total: Array
    moving_average: Array
    averaged: bool
    """Whether to maintain `total` and `moving_average`, which takes most of a step's time."""

    @classmethod
    def make(cls, start: Array, first_average: Array, averaged: bool) -> "Iterates":
        last, total, moving_average = aligned_zeros((3, *start.shape))
        last[:] = start
        total[:], moving_average[:] = (0, first_average) if averaged else (np.nan, np.nan)
        return cls(last, total, moving_average, averaged)


class Scratch(NamedTuple):
    scores: Array
    losses: Array
    move: Array
    model: Array

    @classmethod
    def make(cls, k: int, blocks: int) -> "Scratch":
        shapes = (k, blocks), (k,), (blocks,), (SCRATCH_ROWS, blocks)
        return cls(*(np.empty(shape) for shape in shapes))


@inlined
def score(a: Array, x: Array, z: Array) -> None:
    for block in range(len(z)):
        z[block] = dot(a[block if len(a) > 1 else 0], x[block])


@inlined
def rankable(loss: float, z: Array) -> float:
    """Return `loss` for ranking, or the largest float if `loss` or a score in `z` is not finite."""
    usable = loss < LARGEST
    for block in range(len(z)):  # the hinge loss, a maximum, can hide a NaN score
        usable &= math.isfinite(z[block])
    return loss if usable else LARGEST


@inlined
def next_lowest(losses: Array, lowest: int) -> int:
    """Set the loss at index `lowest` to infinity, and return the index of the next lowest."""
    losses[np.uintp(lowest)] = math.inf
    found, least = 0, losses[0]
    for place in range(1, len(losses)):
        found, least = (place, losses[place]) if losses[place] < least else (found, least)
    return found


def take_steps(
    samples: PaddedRows,
    iterates: Iterates,
    scratch: Scratch,
    draws: NDArray[np.uint32],
    rank: int,
    stepsizes: Array,
    moving_weight: float,
    marks: Indices,
    path: Array,
    bounds: Array,
    lines: int,
) -> int:
    """Take a step for each row of candidates in `draws`, and return how many were taken, which is
    fewer if a score overflowed. The iterate after `marks[i]` steps is stored in `path[i]`."""
    features, norms, targets = samples
    x, total, moving_average, averaged = iterates
    blocks, k, marked = 1 if ONE_BLOCK else len(x), draws.shape[1], 0
    # With one block, the compiler can then drop every loop over blocks.
    move, scores = with_width(scratch.move, blocks), with_width(scratch.scores, blocks)
    room = with_width(scratch.model, blocks)
    for step in range(len(draws)):
        if k == 1:  # a separate branch, so that the score stays in a register
            sample, z = draws[step, 0], scores[0]
            score(features[sample], x, z)
        else:
            picked, least = 0, math.inf
            for place in range(k):
                sample, z = draws[step, place], scores[place]
                score(features[sample], x, z)
                loss = rankable(loss_value(z, norms[sample], targets[sample], move), z)
                picked, least = (place, loss) if loss < least else (picked, least)
                scratch.losses[place] = loss
            for _ in range(rank - 1):
                picked = next_lowest(scratch.losses, picked)
            # Unsigned, so that there is no test for a negative index.
            sample, z = draws[step, np.uintp(picked)], scores[np.uintp(picked)]
        if not math.isfinite(z[0]):
            return step

        a, s, b, alpha = features[sample], norms[sample], targets[sample], stepsizes[step]
        if CLOSED_FORM:
            model_step(z, s, b, alpha, move, room)
        else:
            site_step(Site(x, a, bounds, lines), z, s, b, alpha, move, room)
            for block in range(blocks):  # now, since the averages must see the projected point
                subtract(x[block], a[block if len(a) > 1 else 0], move[block])
                move[block] = 0
            project(x, bounds)
        for block in range(blocks):
            row, length = a[block if len(a) > 1 else 0], move[block]
            if averaged:
                advance(x[block], total[block], moving_average[block], row, length, moving_weight)
            elif length:
                subtract(x[block], row, length)

        if marked < len(marks) and marks[marked] == step + 1:
            for block in range(blocks):
                for i in range(x.shape[1]):
                    path[marked, block, i] = x[block, i]
            marked += 1
    return len(draws)


def find_move(site: Site, z: Array, s: Array, b: float, alpha: float, c: Array, w: Array) -> None:
    """Set the multiples `c` of one step of `take_steps`. This compiles much faster than that."""
    if CLOSED_FORM:
        model_step(z, s, b, alpha, c, w)
    else:
        site_step(site, z, s, b, alpha, c, w)


def mean_losses(rows: PaddedRows, scratch: Scratch, path: Array, cap: float, means: Array) -> None:
    """Fill `means` with the mean loss at each point of `path`, or infinity if it exceeds `cap`.

    If `cap` is finite, the function returns after the first point whose mean loss is at most `cap`.
    """
    features, norms, targets = rows
    z = with_width(scratch.scores[0], 1 if ONE_BLOCK else path.shape[1])
    for point in range(len(path)):
        total = 0.0
        for sample in range(len(targets)):
            score(features[sample], path[point], z)
            total += loss_value(z, norms[sample], targets[sample], scratch.move)
            if not total <= cap * len(targets):
                total = math.inf
                break
        means[point] = total / len(targets)
        if cap < math.inf and total < math.inf:
            return


def skip_repeats(draws: NDArray[np.uint32], deck: Indices) -> None:
    """Turn each row of `draws`, in place, into distinct sample indices by a Fisher–Yates shuffle.
    On entry, `draws[:, j]` must be below n − j, and `deck` must be a permutation of 0 … n − 1."""
    for step in range(len(draws)):
        for place in range(draws.shape[1]):
            other = place + draws[step, place]
            deck[place], deck[other] = deck[other], deck[place]
            draws[step, place] = deck[place]


def parts_of(loss: str) -> dict[str, Any]:
    return {"loss_value": LOSSES[loss].value, "ONE_BLOCK": LOSSES[loss].blocks == "one"}


@cache
def compiled(template: Compiled, loss: str, model: str, region: str) -> Compiled:
    """Return `template` compiled for this loss, model and region. Raise ValueError if they do not
    go together, or if their step cannot be computed exactly."""
    parts = parts_of(loss)
    if region == "free" and (closed_form := MODELS[model]):
        step = closed_form(LOSSES[loss])
        return specialised(template, f"{loss}_{model}", model_step=step, **parts)
    if model not in REGION_MODELS:
        raise ValueError("it has no constrained step")
    parts |= {"site_step": REGION_MODELS[model](LOSSES[loss], region), "CLOSED_FORM": False}
    name = f"{loss}_{model}_{region}"
    return specialised(template, name, project=REGIONS[region].project, **parts)


@cache
def compiled_mean_losses(loss: str) -> Compiled:
    return specialised(mean_losses, loss, **parts_of(loss))


compiled_skip_repeats = specialised(skip_repeats, "")
