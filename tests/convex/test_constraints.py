"""Constrained steps and long bundles, against a generic solver of their subproblems."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import nnls
from subproblems import generic_step, random_step

from robust_sgd.convex import Ball, Box, solve, step
from robust_sgd.convex.losses import LOSSES
from robust_sgd.convex.models import MODELS

BUNDLES = ("bundle", "bundle_floored")
REFUSED = {
    *product(("hinge", "phase", "phase_huber", "deconvolution"), BUNDLES, (Ball, Box)),
    *product(("hinge", "phase", "phase_huber", "deconvolution"), ["proximal"], [Box]),
    ("hinge", "prox_linear", Box),
    *product(["phase_huber"], ["prox_linear"], (Ball, Box)),
}
SOLVED = [each for each in product(LOSSES, MODELS, (Ball, Box)) if each not in REFUSED]


def random_set(rng, kind, x):
    if kind is Ball:
        return Ball(np.linalg.norm(x) * rng.uniform(0.5, 1.1))
    return Box(-rng.uniform(0, 1, x.shape), rng.uniform(0, 1, x.shape))


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "model", "kind"), SOLVED)
def test_each_constrained_step_solves_its_subproblem(loss, model, kind):
    rng = np.random.default_rng(0)
    for trial in range(12):
        x, a, b, alpha = random_step(rng, loss)
        options = {"constraint": random_set(rng, kind, x)}
        x = options["constraint"].project(x) if trial % 3 else x  # some start outside
        if model in BUNDLES:
            options["lines"] = 1 + trial % 4
        ours = step(x, a, b, alpha, loss, model, **options).ravel()
        generic = generic_step(x, a, b, alpha, loss, model, **options)
        np.testing.assert_allclose(ours, generic, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(("loss", "model", "kind"), sorted(REFUSED, key=str))
def test_what_cannot_be_solved_exactly_is_refused_by_name(loss, model, kind):
    with pytest.raises(ValueError, match=f"model '{model}' .* loss '{loss}' in a {kind.__name__}"):
        step(
            np.ones((2, 2) if loss == "hinge" else 2), [1, 1], 1, 1, loss, model, constraint=kind()
        )


@pytest.mark.parametrize("alpha", [1e3, 1e9, 1e100])
def test_a_huge_truncated_step_stops_where_the_tangent_is_zero_or_at_the_last_corner(alpha):
    x, a = np.array([1.0, 1.0]), [1, 2]
    assert step(x, a, 1, alpha, constraint=Box(low=[0, 0.75])) == pytest.approx([0.5, 0.75])
    assert step(x, a, 1, alpha, constraint=Box(low=0.9)) == pytest.approx([0.9, 0.9])


@pytest.mark.parametrize("loss", ["squared", "hinge"])
@pytest.mark.parametrize("model", BUNDLES)
def test_long_bundles_solve_their_subproblems_and_tend_to_the_proximal_step(loss, model):
    rng = np.random.default_rng(1)
    for trial in range(12):
        arguments, lines = (*random_step(rng, loss), loss), (1, 3, 4)[trial % 3]
        ours = step(*arguments, model, lines=lines).ravel()
        np.testing.assert_allclose(ours, generic_step(*arguments, model, lines=lines), atol=1e-5)
        longest = step(*arguments, model, lines=60)
        np.testing.assert_allclose(longest, step(*arguments, "proximal"), atol=1e-6)


def test_a_constrained_run_stays_inside_and_finds_the_constrained_optimum():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(200, 5))
    b = A @ [1, -1, 2, -2, 0.5]
    run = solve(A, b, steps=200_000, stepsize=0.3, record=range(1, 999), constraint=Box(0, np.inf))
    assert run.path.min() == 0
    np.testing.assert_allclose(run.average, nnls(A, b)[0], atol=0.03)
    shifted = solve(A, b, steps=5, constraint=Box(1, 2))
    assert min(shifted.moving_average.min(), shifted.average.min()) >= 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Ball(-1), "radius must be a positive"),
        (lambda: Box(1, 0), "low must be at most high"),
        (lambda: Box(np.nan, 1), "low must be at most high"),
        (lambda: Box([0, 0], [1, 1, 1]), "of one shape"),
        (lambda: step([1, 1], [1, 1], 0, 1, constraint=Box([0, 0, 0])), r"shape \(2,\)"),
        (lambda: step([1], [1], 0, 1, constraint=(0, 1)), "a Ball, a Box or None"),
        (lambda: step([1], [1], 0, 1, lines=3), "lines is a setting of bundle"),
        (lambda: step([1], [1], 0, 1, model="bundle", lines=0), "lines must be a whole number"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
