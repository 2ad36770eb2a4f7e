"""The solver: its public functions `solve` and `step`, and runs on one problem that share work."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robust_sgd.common.streams import stream
from robust_sgd.convex import arguments as check
from robust_sgd.convex import loop
from robust_sgd.convex.arguments import Constraint, Rule
from robust_sgd.convex.losses import LOSSES, Array
from robust_sgd.convex.regions import Site
from robust_sgd.convex.vectors import padded

FIRST_CHUNK, MOST_DRAWS = 256, 2**15
"""Steps run in growing chunks, so short runs are cheap. The limit on draws bounds the memory."""
MOST_SHARED_DRAWS = 2**19
"""The most sample indices that are drawn once and reused by all runs of a `Solver`."""
MOST_PASSING = 2**20
"""The most numbers of a path that are held in memory at once, when `keep_path` is false."""
BLOW_UP = 1e8
NO_MARKS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Solution:
    x: Array
    """The last iterate."""
    average: Array
    """The mean of the iterates after the start."""
    moving_average: Array
    status: Literal["ok", "diverged"]
    """Whether the run diverged, which means that it overflowed or that its final mean loss exceeds
    10⁸·max(initial mean loss, 1)."""
    steps: int
    """The number of steps that were taken."""
    path: Array
    """The iterates at the steps in `record`, as far as the run got."""


class Sampling(NamedTuple):
    """How many steps a run takes, and how each picks its sample. `solve` explains the fields."""

    steps: int
    seed: int
    k: int = 1
    rank: Any = 1
    replace: bool = True

    def checked(self, n: int) -> "Sampling":
        steps, seed = check.whole("steps", self.steps, 1), check.whole("seed", self.seed, 0)
        k, rank = check.selection(n, self.k, self.rank, self.replace)
        return Sampling(steps, seed, k, rank, self.replace)

    def draws(self, n: int, longest: int) -> Iterator[NDArray[np.uint32]]:
        """Yield arrays of at most `longest` rows, with k of n sample indices for each step. For one
        seed, a run with fewer steps gets the same draws as the start of a longer run."""
        steps, seed, k, _, replace = self
        rng, deck, size = stream(seed, "order"), np.arange(0 if replace else n), FIRST_CHUNK
        while steps:
            size = min(size, steps, longest)
            draws = rng.integers(n if replace else n - np.arange(k), None, (size, k), np.uint32)
            if not replace:
                loop.compiled_skip_repeats(draws, deck)
            yield draws
            steps, size = steps - size, 4 * size


class Solver:
    """A problem prepared for runs at several step sizes. `solve` explains the arguments."""

    def __init__(
        self,
        A: ArrayLike,
        b: ArrayLike,
        rule: Rule,
        sampling: Sampling,
        decay: float,
        start: ArrayLike | None,
        moving_weight: float | None = None,
    ) -> None:
        self.rule = rule = rule.checked()
        self.take_steps, loss = rule.compiled(), rule.loss
        rows, targets = check.rows_and_targets(A, b)
        self.sampling = steps, seed, k, *_ = sampling.checked(len(rows))
        self.decay = check.proportion("decay", decay)
        weight = min(1, 20 / steps) if moving_weight is None else moving_weight
        self.moving_weight = check.proportion("moving_weight", weight)

        x = None if start is None else check.finite_array("start", start, 1, 2)
        self.shape = shape = check.iterate_shape(loss, rows, targets, x, ("A", "b", "start"))
        if x is None:
            x = np.zeros(shape) if LOSSES[loss].convex else stream(seed, "start").normal(size=shape)

        self.samples = check.as_samples(loss, rows, targets, x.size)
        blocks = self.samples.norms.shape[1]
        self.width = x.size // blocks
        self.bounds = rule.bounds(shape, blocks)
        self.inside = padded(rule.projected(x).reshape(blocks, -1))
        self.start = self.inside if start is None else padded(x.reshape(blocks, -1))
        [self.first_loss] = objective(loss, self.samples, self.inside[None])
        self.longest_chunk = max(1, min(MOST_DRAWS // k, MOST_PASSING // self.start.size))
        self.new_draws = partial(self.sampling.draws, len(rows), self.longest_chunk)
        self.shared_draws = list(self.new_draws()) if steps * k <= MOST_SHARED_DRAWS else []

    def run(
        self,
        stepsize: float,
        marks: loop.Indices = NO_MARKS,
        until: Callable[[Array], bool] | None = None,
        keep_path: bool = True,
        averages: bool = True,
    ) -> Solution:
        """Run the solver at one step size, and record the iterates after the step counts `marks`.
        If `averages` is false, the solution's `average` and `moving_average` are NaN."""
        stepsize, start = check.positive("stepsize", stepsize), self.start
        iterates = loop.Iterates.make(start, self.inside, averages)
        scratch = loop.Scratch.make(self.sampling.k, len(start))
        held = len(marks) if keep_path else min(len(marks), self.longest_chunk)
        path = np.empty((held, *start.shape))
        done = marked = 0
        for draws in self.shared_draws or self.new_draws():
            due = marks[marked : marks.searchsorted(done + len(draws), "right")] - done
            room = path[marked:] if keep_path else path
            taken = self.take_steps(
                self.samples,
                iterates,
                scratch,
                draws,
                self.sampling.rank,
                stepsize * schedule(self.decay, done, len(draws)),
                self.moving_weight,
                due,
                room,
                self.bounds,
                self.rule.lines,
            )
            new = room[: due.searchsorted(taken, "right")]
            done, marked = done + taken, marked + len(new)
            if (until and len(new) and until(self.unpadded(new))) or taken < len(draws):
                break

        overflowed = taken < len(draws)
        return Solution(
            x=self.unpadded(iterates.last),
            average=self.unpadded(iterates.total / done if done else start.copy()),
            moving_average=self.unpadded(iterates.moving_average),
            status="diverged" if overflowed or self.blew_up(iterates.last) else "ok",
            steps=done,
            path=self.unpadded(path[: marked if keep_path else 0]),
        )

    def blew_up(self, x: Array) -> bool:
        [loss] = objective(self.rule.loss, self.samples, x[None])
        return not (np.isfinite(x).all() and loss / BLOW_UP <= max(self.first_loss, 1))

    def unpadded(self, points: Array) -> Array:
        return points[..., : self.width].reshape(*points.shape[:-2], *self.shape)


def objective(loss: str, samples: loop.PaddedRows, path: Array, cap: float = math.inf) -> Array:
    """Return the mean loss at each point of `path`. With a finite `cap`, only the first point whose
    loss is at most `cap` gets its value, and all other points get infinity."""
    blocks, means = samples.norms.shape[1], np.full(len(path), np.inf)
    points = padded(path.reshape(len(path), blocks, math.prod(path.shape[1:]) // blocks))
    loop.compiled_mean_losses(loss)(samples, loop.Scratch.make(1, blocks), points, cap, means)
    return means


@lru_cache(maxsize=32)  # an experiment asks for the same powers thousands of times
def schedule(decay: float, done: int, count: int) -> Array:
    # Not `**`, whose last bit depends on the processor. Chaotic runs would amplify that.
    return np.asarray(np.float_power(np.arange(done + 1.0, done + count + 1), -decay))


def solve(
    A: ArrayLike,
    b: ArrayLike,
    loss: str = "squared",
    model: str = "truncated",
    k: int = 1,
    stepsize: float = 1.0,
    steps: int = 10_000,
    seed: int = 0,
    *,
    decay: float = 0.6,
    rank: int | Literal["median"] = 1,
    replace: bool = True,
    start: ArrayLike | None = None,
    moving_weight: float | None = None,
    record: ArrayLike = (),
    until: Callable[[Array], bool] | None = None,
    keep_path: bool = True,
    constraint: Constraint | None = None,
    lines: int = 2,
) -> Solution:
    """Minimise the mean loss over the rows of `A` and the entries of `b`.

    Step t draws `k` samples and picks the one whose loss has this `rank`, from the lowest. Then it
    moves to argmin_y m(y) + ‖y − x‖²/(2α), where m is the `model` of that loss and
    α = `stepsize`·t^−`decay`. With the linear model, k = 1 is SGD and k > 1 is MKL-SGD ("Choosing
    the Sample with Lowest Loss makes SGD Robust"). The other models are aProx's ("The importance
    of better models in stochastic optimization").

    Args:
        decay: the exponent of the step size's decay. 0 gives a constant step size.
        rank: 1 is the lowest loss. "median" is the middle one, or the lower of the middle two.
        replace: whether one step may draw a sample twice.
        start: by default zero, or N(0, I) for a nonconvex loss, where zero is a fixed point.
        moving_weight: the newest iterate's weight in the moving average; by default 20/`steps`.
        record: increasing step counts, from 1, whose iterates go into the solution's `path`.
        until: a callback that gets the recorded iterates in chunks, and returns true to stop.
        keep_path: if false, only `until` sees those iterates, and memory does not grow with them.
        constraint: a `Ball` or a `Box`. Each step minimises over it, exactly. The default start
            is projected onto it; your own may lie outside.
        lines: how many tangents a bundle model takes. With more, it tends to the proximal one.

    >>> rng = np.random.default_rng(0)
    >>> A = rng.normal(size=(1000, 3))
    >>> b = A @ [1, 2, 3]
    >>> b[:300] = rng.normal(size=300)  # outliers
    >>> solve(A, b, model="truncated", k=5, steps=20_000).x.round(1)
    array([1., 2., 3.])
    """
    rule, sampling = Rule(loss, model, constraint, lines), Sampling(steps, seed, k, rank, replace)
    solver = Solver(A, b, rule, sampling, decay, start, moving_weight)
    return solver.run(stepsize, recorded_steps(record, solver.sampling.steps), until, keep_path)


def step(
    x: ArrayLike,
    a: ArrayLike,
    b: float,
    stepsize: float,
    loss: str = "squared",
    model: str = "truncated",
    *,
    constraint: Constraint | None = None,
    lines: int = 2,
) -> Array:
    """The next iterate, argmin_y m(y) + ‖y − x‖²/(2·stepsize), for the sample (a, b).

    With a `constraint`, y ranges over that set only. `lines` counts a bundle model's tangents.

    >>> step([1, 1], a=[1, 2], b=1, stepsize=1, model="linear")
    array([-1., -3.])
    >>> step([1, 1], a=[1, 2], b=1, stepsize=1, model="truncated")
    array([0.8, 0.6])
    >>> from robust_sgd.convex import Box
    >>> step([1, 1], a=[1, 2], b=1, stepsize=1, model="truncated", constraint=Box(low=[0, 0.75]))
    array([0.5 , 0.75])
    """
    start = check.finite_array("x", x, 1, 2)
    row, target = check.finite_array("a", a, 1)[None], check.finite_array("b", b, 0)[None]
    rule = Rule(loss, model, constraint, lines).checked()
    shape = check.iterate_shape(rule.loss, row, target, start, ("a", "b", "x"))
    alpha, find_move = check.positive("stepsize", stepsize), rule.compiled(loop.find_move)
    [features], [norms], _ = check.as_samples(rule.loss, row, target, start.size)
    point = padded(start.reshape(blocks := len(norms), -1))
    _, _, move, room = loop.Scratch.make(1, blocks)
    site = Site(point, features, rule.bounds(shape, blocks), rule.lines)
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(scores := (features * point).sum(axis=1))[0]:
            return start.copy()
        find_move(site, scores, norms, target[0], alpha, move, room)
        moved = (point - move[:, None] * features)[:, : start.size // blocks]
        return rule.projected(moved.reshape(shape))


def recorded_steps(record: ArrayLike, steps: int) -> loop.Indices:
    if not np.size(record):
        return NO_MARKS
    given = check.finite_array("record", record, 1)
    if (given != given.round()).any() or (np.diff(given, prepend=0, append=steps + 1) < 1).any():
        raise ValueError(f"record must hold increasing whole numbers from 1 to {steps}")
    return given.astype(np.int64)
