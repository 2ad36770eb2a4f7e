"""Run a grid of convex trials."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from robust_sgd.common.streams import stream
from robust_sgd.convex.problems import Problem
from robust_sgd.convex.runs import Solution, Solver
from robust_sgd.study.convex_grids import PROBLEM_AXES, ConvexGrid
from robust_sgd.study.convex_methods import ConvexMethod, selection_named
from robust_sgd.study.estimators import ESTIMATORS
from robust_sgd.study.measures import MEASURES, Measure, curve_steps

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
        measure = MEASURES[grid.measure](grid, problem)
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
    grid: ConvexGrid,
    problem: Problem,
    eps: float,
    method: ConvexMethod,
    seed: int,
    measure: Measure,
) -> Iterator[Trial]:
    """Yield the measurements of `method` at each of the grid's step sizes. An estimator such as
    TORRENT has no step size, so it is fitted once and that result is yielded for each."""

    def measured(run: Solve) -> Trial:
        start = time.process_time()
        trial = measure(run)
        milliseconds = round(1000 * (time.process_time() - start), 3)
        return trial | {"milliseconds": milliseconds} if grid.timed else trial

    if method.is_estimator:
        fit = measured(partial(estimate, method.model, problem, seed, eps))
        outcomes = (fit for _ in grid.stepsizes)
    else:
        prepare, unit = partial(solver_for, grid, problem, method, seed), problem.trace
        # A timed trial pays for checking its data and drawing its samples, as its rivals do.
        run = partial(prepare_and_run, prepare) if grid.timed else prepare().run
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
    return Solver(
        problem.A,
        problem.b,
        method.loss or grid.loss_name,
        method.model,
        k=selection.k,
        rank=selection.rank,
        steps=max(1, grid.steps // selection.k) if grid.budget == "evaluations" else grid.steps,
        seed=seed,
        decay=grid.decay,
        start=start,
        constraint=grid.region,
        lines=grid.lines_of(method),
    )


def prepare_and_run(prepare: Callable[[], Solver], **arguments: Any) -> Solution:
    return prepare().run(**arguments)


def estimate(name: str, problem: Problem, seed: int, eps: float, marks: object) -> Solution:
    x = ESTIMATORS[name].fit(problem.A, problem.b, seed, eps)
    return Solution(x, x, x, "ok", steps=0, path=np.empty((0, len(x))))
