import numpy as np
import pytest

from robust_sgd.common.simd import aligned_zeros
from robust_sgd.convex import Ball, solve
from robust_sgd.convex.arguments import Rule
from robust_sgd.convex.solver import MOST_SHARED_DRAWS, Sampling, Solver

RNG = np.random.default_rng(0)
A, LABELS = RNG.normal(size=(40, 7)), RNG.integers(3, size=40)


@pytest.mark.parametrize("steps", [2000, MOST_SHARED_DRAWS])
@pytest.mark.parametrize("replace", [True, False])
def test_a_run_owes_nothing_to_the_runs_before_it(steps, replace):
    options = {"steps": steps, "seed": 3, "k": 2, "replace": replace}
    solver = Solver(A, LABELS, Rule("squared", "truncated"), Sampling(**options), 0.6, None)
    stepsizes = [10, 0.1, 10]
    for stepsize, run in zip(stepsizes, [solver.run(each) for each in stepsizes], strict=True):
        alone = solve(A, LABELS, "squared", "truncated", stepsize=stepsize, **options)
        for name, value in vars(alone).items():
            assert np.array_equal(getattr(run, name), value)


@pytest.mark.parametrize(
    ("loss", "constraint"), [("squared", None), ("hinge", None), ("squared", Ball(0.1))]
)
def test_leaving_out_the_averages_changes_no_iterate(loss, constraint):
    solver = Solver(A, LABELS, Rule(loss, "truncated", constraint), Sampling(600, 3, 2), 0.6, None)
    full, lean = (solver.run(1, np.arange(1, 601), averages=each) for each in (True, False))
    assert np.array_equal(lean.path, full.path)
    assert np.isnan(lean.average).all()
    assert np.isnan(lean.moving_average).all()


def test_arrays_start_on_a_cache_line():
    arrays = [aligned_zeros((3, width)) for width in range(1, 30)]
    assert {array.ctypes.data % 64 for array in arrays} == {0}
