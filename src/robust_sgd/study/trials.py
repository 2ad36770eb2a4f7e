"""Run a grid of convex trials, and measure each: its error, its objective or its time."""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from robust_sgd.common.streams import stream
from robust_sgd.convex.arguments import as_samples
from robust_sgd.convex.losses import Array
from robust_sgd.convex.problems import Problem, within
from robust_sgd.convex.solver import Sampling, Solution, Solver, objective
from robust_sgd.study.convex_grids import PROBLEM_AXES, ConvexGrid
from robust_sgd.study.convex_methods import ESTIMATORS, ConvexMethod, selection_named

Measure = Callable[[Callable[..., Solution]], dict[str, Any]]
"""A function that runs one trial with the given solver, and returns the values to record."""
FLOOR = 1e-10
"""The smallest value that is stored, since anything below it is floating-point rounding error."""


def six_digits(values: Any) -> Any:
    """Round to six significant digits, with `FLOOR` as the minimum. NaN and ±∞ become None."""
    if isinstance(values, np.ndarray) and values.ndim:
        return [six_digits(value) for value in values.tolist()]
    return float(f"{max(values, FLOOR):.6g}") if math.isfinite(values) else None


def curve_steps(grid: ConvexGrid) -> list[int]:
    space, count = (np.geomspace, 60) if grid.measure == "path" else (np.linspace, 250)
    return sorted(set(map(round, space(1, grid.steps, count))))


def padded_curve(values: Array, length: int) -> Any:
    """The rounded curve, padded to `length` with None for the steps after a run overflowed."""
    return six_digits(values) + [None] * (length - len(values))


def error_of(grid: ConvexGrid, problem: Problem, points: Array) -> Any:
    """Return the error of each iterate in `points`: the test error if the grid measures that, and
    otherwise the distance to the true weights."""
    if grid.measure == "test_error":
        assert problem.held_out is not None
        return problem.held_out.error(points)
    signs = (1, -1) if grid.kind.up_to_sign else (1,)
    distances = [np.linalg.norm(points - sign * problem.truth, axis=-1) for sign in signs]
    return np.min(distances, axis=0) / (np.linalg.norm(problem.truth) if grid.relative else 1)


def measure_error(grid: ConvexGrid, problem: Problem) -> Measure:
    marks = np.array(curve_steps(grid) if grid.measure == "path" else [], np.int64)

    def error(points: Array) -> Any:
        with np.errstate(over="ignore", invalid="ignore"):
            return error_of(grid, problem, points)

    def measure(solver: Callable[..., Solution]) -> dict[str, Any]:
        run = solver(marks=marks)
        diverged = run.status == "diverged"
        ends = {"last": run.x, "average": run.average, "moving_average": run.moving_average}
        row = {name: None if diverged else six_digits(error(end)) for name, end in ends.items()}
        curve = {"curve": padded_curve(error(run.path), len(marks))} if len(marks) else {}
        return {"diverged": diverged, **row, **curve}

    return measure


def measure_objective(grid: ConvexGrid, problem: Problem) -> Measure:
    marks = np.array(curve_steps(grid))
    samples = as_samples(grid.loss_name, problem.A, problem.b, problem.truth.size)

    def measure(solver: Callable[..., Solution]) -> dict[str, Any]:
        run = solver(marks=marks, averages=False)
        curve = padded_curve(objective(grid.loss_name, samples, run.path), len(marks))
        return {"diverged": run.status == "diverged", "curve": curve}

    return measure


def measure_time(grid: ConvexGrid, problem: Problem) -> Measure:
    marks = np.arange(grid.check_every, grid.steps + 1, grid.check_every)
    accurate = within(problem, grid.loss_name, grid.accuracy, grid.region)

    def measure(solver: Callable[..., Solution]) -> dict[str, Any]:
        checks = [np.zeros(0, bool)]

        def reached(path: Array) -> bool:
            checks.append(accurate(path).astype(bool))
            return bool(checks[-1].any())

        run = solver(marks=marks, until=reached, keep_path=False, averages=False)
        if checks[-1].any():
            return {"diverged": False, "steps": int(marks[np.concatenate(checks).argmax()])}
        return {"diverged": run.status == "diverged", "steps": None}

    return measure


MEASURES = {"objective": measure_objective, "time": measure_time}
"""Each measure that is not an error."""


Solve = Callable[..., Solution]
Trial = dict[str, Any]


def run_trials(
    grid: ConvexGrid, log: Callable[[str], None] = lambda line: None
) -> tuple[dict[str, list[Any]], str]:
    """Run all the grid's trials. Return a results table (a dict of lists) and the data's hash.

    Trials with the same seed share their data, random starting point and random number stream.
    """
    columns: dict[str, list[Any]] = defaultdict(list)
    data_hash, loaded, methods = hashlib.sha256(), set(), grid.methods()
    seeds_by_dataset = defaultdict(list)
    for seed in grid.seeds:
        seeds_by_dataset[seed % grid.datasets if grid.datasets else seed].append(seed)
    for setting, (dataset, seeds) in product(grid.settings(), seeds_by_dataset.items()):
        problem = grid.kind.generate(stream(dataset, "data"), **setting)
        data_hash.update(problem.A.tobytes() + problem.b.tobytes())
        measure = MEASURES.get(grid.measure, measure_error)(grid, problem)
        where = {axis: setting[axis] for axis in PROBLEM_AXES if axis in setting}
        eps = setting.get("eps", 0)
        for seed, method in product(seeds, methods):
            if grid.timed and method not in loaded:  # imports and compiling are not timed
                next(trials_of(grid, problem, eps, method, seed, measure))
                loaded.add(method)
            labels = where | asdict(method)
            for trial in trials_of(grid, problem, eps, method, seed, measure):
                for name, value in (labels | trial).items():
                    columns[name].append(value)
            if method == methods[-1]:
                log(f"trial {len(columns['seed'])} of {grid.size}")
    if grid.measure in ("path", "objective"):
        columns["curve_steps"] = curve_steps(grid)
    return dict(columns), data_hash.hexdigest()


def trials_of(
    grid: ConvexGrid, data: Problem, eps: float, method: ConvexMethod, seed: int, measure: Measure
) -> Iterator[Trial]:
    """Yield the measurements of `method` at each of the grid's step sizes. An estimator such as
    TORRENT has no step size, so it is fitted once and that result is yielded for each."""

    def measured(run: Solve) -> Trial:
        start = time.process_time()
        trial = measure(run)
        milliseconds = round(1000 * (time.process_time() - start), 3)
        return trial | {"milliseconds": milliseconds} if grid.timed else trial

    if method.is_estimator:
        fit = measured(partial(estimate, method.model, data, seed, eps))
        outcomes = (fit for _ in grid.stepsizes)
    else:
        prepare, unit = partial(solver_for, grid, data, method, seed), data.trace
        # A timed trial pays for checking its data and drawing its samples, as its rivals do.
        run = (lambda **settings: prepare().run(**settings)) if grid.timed else prepare().run
        sizes = (each / unit if grid.over_trace else each for each in grid.stepsizes)
        outcomes = (measured(partial(run, stepsize=size)) for size in sizes)
    for stepsize, outcome in zip(grid.stepsizes, outcomes, strict=True):
        yield {"stepsize": stepsize, "seed": seed} | outcome


def solver_for(grid: ConvexGrid, problem: Problem, method: ConvexMethod, seed: int) -> Solver:
    selection = selection_named(method.selection)
    if method.start == "random":
        start = stream(seed, "start").normal(size=problem.truth.shape)
    else:
        start = np.linalg.lstsq(problem.A, problem.b)[0].astype(float)
    steps = max(1, grid.steps // selection.k) if grid.budget == "evaluations" else grid.steps
    sampling = Sampling(steps, seed, selection.k, selection.rank)
    return Solver(problem.A, problem.b, grid.rule_of(method), sampling, grid.decay, start)


def estimate(name: str, problem: Problem, seed: int, eps: float, marks: object) -> Solution:
    x = ESTIMATORS[name].fit(problem.A, problem.b, seed, eps)
    return Solution(x, x, x, "ok", steps=0, path=np.empty((0, len(x))))
