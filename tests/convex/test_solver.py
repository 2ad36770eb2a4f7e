import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from robust_sgd.common.streams import stream
from robust_sgd.convex import Ball, Box, solve, step

RNG = np.random.default_rng(0)
A = RNG.integers(-3, 4, size=(40, 7))
TRUTH = RNG.integers(-3, 4, size=7)
B = A @ TRUTH


@pytest.mark.parametrize("rank", [1, 2])
@pytest.mark.parametrize("bad_row", [[1e308, 1e308], [1e308, -1e308], [1e200, 0]])
def test_a_loss_that_is_nan_or_infinite_ranks_last(bad_row, rank):
    rows, targets = [bad_row, [1, 0], [0, 1]], [0, 1, 0]
    for seed in range(6):
        options = {"rank": rank, "replace": False, "start": [2, 2], "seed": seed}
        run = solve(rows, targets, "squared", "linear", k=3, stepsize=0.5, steps=1, **options)
        assert run.x.tolist() == ([1.5, 2] if rank == 1 else [2, 1])


@pytest.mark.parametrize(("k", "rank", "decay"), [(1, 1, 0), (2, 1, 0.6), (5, 3, 0.3)])
def test_the_solver_equals_a_numpy_loop(k, rank, decay):
    b, steps = B + np.random.default_rng(1).normal(size=40), 1500  # several chunks
    x, path, moving = np.ones(7), [], np.ones(7)
    for t, drawn in enumerate(stream(5, "order").integers(40, size=(steps, k)), 1):
        i = drawn[np.argsort((A[drawn] @ x - b[drawn]) ** 2)[rank - 1]]
        x = x - 0.01 * t**-decay * (A[i] @ x - b[i]) * A[i]
        moving += 20 / steps * (x - moving)
        path.append(x)

    marks = np.array([1, 2, 256, 257, 1280, 1500])
    options = {"decay": decay, "rank": rank, "start": np.ones(7), "record": marks}
    run = solve(A, b, "squared", "linear", k, 0.01, steps, seed=5, **options)
    assert (run.status, run.steps) == ("ok", steps)
    np.testing.assert_allclose(run.path, np.array(path)[marks - 1])
    np.testing.assert_allclose([run.x, run.average], [x, np.mean(path, axis=0)])
    np.testing.assert_allclose(run.moving_average, moving)


def test_selection_ranks_by_the_whole_loss_of_a_sample_with_several_scores():
    labels, x = np.arange(40) % 3, np.random.default_rng(2).normal(size=(3, 7))
    run = solve(A, labels, "hinge", "proximal", 3, 0.01, 30, decay=0, rank=2, start=x)
    for drawn in stream(0, "order").integers(40, size=(30, 3)):
        scores, own = A[drawn] @ x.T, np.eye(3, dtype=bool)[labels[drawn]]
        losses = np.maximum(0, 1 + np.where(own, -np.inf, scores).max(1) - scores[own])
        i = drawn[np.argsort(losses, stable=True)[1]]
        x = step(x, A[i], labels[i], 0.01, "hinge", "proximal")
    np.testing.assert_allclose(run.x, x)


@pytest.mark.parametrize(
    ("loss", "model", "options"),
    [
        ("squared", "truncated", {}),
        ("hinge", "proximal", {}),
        ("deconvolution", "truncated", {}),
        ("squared", "bundle", {"lines": 4}),
        ("squared", "truncated", {"constraint": Ball(0.5)}),
        ("hinge", "truncated", {"constraint": Box(-0.2, 0.3)}),
        ("deconvolution", "truncated", {"constraint": Ball(0.5)}),
    ],
)
def test_a_run_is_its_single_steps_up_to_rounding(loss, model, options):
    """The two are compiled apart, and it is `step` that is held against generic solvers."""
    rows, labels = A[:, :6], np.arange(40) % 3
    x = np.random.default_rng(3).normal(size=(3, 6) if loss == "hinge" else 6)
    run = solve(rows, labels, loss, model, stepsize=0.3, steps=30, decay=0, start=x, **options)
    for i in stream(0, "order").integers(40, size=30):
        x = step(x, rows[i], labels[i], 0.3, loss, model, **options)
    np.testing.assert_allclose(run.x, x, rtol=0, atol=1e-12)


@pytest.mark.parametrize("width", [3, 4])
def test_a_step_leaves_its_arguments_alone(width):
    x, a = np.ones((2, width))
    assert step(x, a, 0, 1 / width, model="linear").tolist() == [0] * width
    assert x.tolist() == a.tolist() == [1] * width


def test_a_step_stays_put_if_its_score_overflows():
    assert step([1e200], [1e200], 0, 1).tolist() == [1e200]


def test_until_ends_a_run_early():
    def close(path):
        return np.abs(path[-1] - TRUTH).max() < 1e-3

    run = solve(A, B, steps=10**6, record=range(100, 10**6, 100), until=close)
    assert run.steps < 10**4
    assert close(run.path)


@pytest.mark.parametrize(("steps", "stepsize"), [(5000, 1e3), (10, 10.0), (5, 1e300)])
@pytest.mark.parametrize("k", [1, 3])
def test_divergence_is_a_status(capfd, steps, stepsize, k):
    assert solve(A, B, model="linear", k=k, stepsize=stepsize, steps=steps).status == "diverged"
    assert solve(A, B, model="proximal", k=k, stepsize=stepsize, steps=steps).status == "ok"
    assert capfd.readouterr() == ("", "")


def test_a_nonconvex_loss_does_not_start_at_its_fixed_point():
    x = solve(A[:, :3], (A[:, :3] @ [1, 2, 3]) ** 2, "phase").x
    assert np.abs(x) == pytest.approx([1, 2, 3])


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.float32,
        np.float64,
        np.int8,
        read_only,
        lambda array: np.asfortranarray(array, float),
        lambda array: np.repeat(array, 2, axis=0).astype(float)[::2],
        lambda array: array.astype(">f8"),
        lambda array: (pd.DataFrame if array.ndim == 2 else pd.Series)(array),
        lambda array: (pd.DataFrame if array.ndim == 2 else pd.Series)(array, dtype="Int64"),
    ],
)
def test_any_kind_of_array_gives_the_same_result_and_is_left_alone(convert):
    originals = A, B, np.ones(7, int)
    given = list(map(convert, originals))
    run = solve(*given[:2], k=2, steps=50, start=given[2])
    assert np.array_equal(run.x, solve(A, B, k=2, steps=50, start=np.ones(7)).x)
    for before, after in zip(originals, given, strict=True):
        assert np.array_equal(before, after)


@pytest.mark.parametrize(
    ("argument", "change"),
    [
        ("A", {"A": np.where(A == 0, np.nan, A)}),
        ("A", {"A": np.empty((0, 7)), "b": []}),
        ("A", {"A": [[1, 2], [3]]}),
        ("A", {"A": A * 1j}),
        ("A", {"A": A[:, 0]}),
        ("A", {"loss": "deconvolution"}),
        ("b", {"b": np.full(40, np.inf)}),
        ("b", {"b": B[1:]}),
        ("b", {"b": ["a"] * 40}),
        ("b", {"loss": "hinge"}),
        ("b", {"loss": "hinge", "b": np.full(40, 0.5)}),
        ("b", {"loss": "hinge", "b": np.full(40, 2), "start": np.zeros((2, 7))}),
        ("k", {"k": 0}),
        ("k", {"k": 1.5}),
        ("k", {"k": 41, "replace": False}),
        ("rank", {"k": 3, "rank": 4}),
        ("replace", {"replace": "no"}),
        ("stepsize", {"stepsize": 0}),
        ("stepsize", {"stepsize": np.nan}),
        ("steps", {"steps": -1}),
        ("seed", {"seed": -1}),
        ("decay", {"decay": -0.5}),
        ("start", {"start": np.zeros(6)}),
        ("record", {"record": [5, 5]}),
        ("record", {"record": [0]}),
        ("loss", {"loss": "tukey"}),
        ("model", {"model": "adam"}),
    ],
)
def test_bad_input_is_refused_by_name(argument, change):
    with pytest.raises(ValueError, match=f"^{argument} "):
        solve(**{"A": A, "b": B, **change})


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        solve(A, B, steps=steps, decay=0)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(8_000_000) < 1.5 * peak(2_000_000)


def test_a_new_process_loads_the_cached_loop_and_no_torch():
    solve(A, B, steps=1)
    script = """
import sys
from robust_sgd.convex import loop, solve
solve([[1]], [1])
assert loop.compiled(loop.take_steps, "squared", "truncated", "free").stats.cache_hits
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
