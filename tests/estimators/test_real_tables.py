"""`MKLRegressor` on the kinds of table that statisticians meet."""

import numpy as np
import pandas as pd
import pytest

from robust_sgd.estimators import MKLRegressor


def groups(rng):
    X = np.eye(10).repeat(30, axis=0)
    true = X @ rng.normal(0, 5, 10)
    return X, true + rng.normal(size=300) + 30 * (np.arange(300) % 30 < 3), true, 0.8


def rare_indicator(rng):
    X = np.column_stack([rng.normal(size=20_000), np.arange(20_000) < 20])
    true = X @ [1, 10]
    return X * [1, 1e-9], true + rng.normal(size=20_000), true, 0.8


def far_cluster(rng):
    X = rng.normal(size=(20, 5))
    X[:4] = 10 + 0.1 * X[:4]
    true = X @ rng.normal(size=5)
    return X, true + 0.1 * rng.normal(size=20) + 30 * (np.arange(20) < 4), true, 5


def powers_of_years(rng):
    years = np.arange(1990.0, 2021)
    true = np.polyval(10 * rng.normal(size=5), (years - 2005) / 15)
    return years[:, None] ** [1, 2, 3, 4], true + 0.01 * rng.normal(size=31), true, 0.04


def rounded_targets(rng):
    x = rng.normal(size=300)
    return x[:, None], np.round(x / 2 + rng.normal(size=300) / 4), x / 2, 0.25


def exact_minority(rng):
    X = rng.normal(size=(500, 5))
    true, other = rng.normal(size=(2, 5)) @ X.T
    return X, np.where(np.arange(500) < 200, other, true + rng.normal(size=500)), true, 1


def a_group_without_noise(rng):
    is_shut = np.arange(200) < 80
    true = 50.0 * ~is_shut - 7
    return is_shut[:, None], true + ~is_shut * rng.normal(size=200), true, 0.4


KINDS = [groups, rare_indicator, far_cluster, powers_of_years, rounded_targets, exact_minority]


@pytest.mark.parametrize("kind", [*KINDS, a_group_without_noise])
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_majoritys_model(kind, seed):
    X, y, true, most_error = kind(np.random.default_rng(seed))
    assert MKLRegressor().fit(X, y).predict(X) == pytest.approx(true, abs=most_error)


@pytest.mark.parametrize("kind", [groups, far_cluster, rounded_targets])
def test_units_and_origins_do_not_matter(kind):
    X, y, _, _ = kind(rng := np.random.default_rng(0))
    other = (X + 100) * rng.choice([-1e-5, 1e6], X.shape[1])
    moved = MKLRegressor().fit(other, 1e4 - 0.01 * y).predict(other)
    assert (1e4 - moved) * 100 == pytest.approx(MKLRegressor().fit(X, y).predict(X), abs=1e-3)


def test_on_thirty_clean_rows_it_is_nearly_as_efficient_as_least_squares():
    errors, flagged = np.zeros(2), []
    for seed in range(100):
        X, y = np.split(np.random.default_rng(seed).normal(size=(30, 4)), [3], axis=1)
        model = MKLRegressor(fit_intercept=False).fit(X, y.ravel())
        errors += np.sum(model.coef_**2), np.sum(np.linalg.lstsq(X, y)[0] ** 2)
        flagged.append(model.outliers_.mean())
    assert errors[1] / errors[0] > 0.85
    assert np.mean(flagged) < 0.01


def test_a_column_that_differs_by_rounding_is_a_constant():
    x = np.random.default_rng(0).normal(size=50)
    table = pd.DataFrame({"x": x, "constant": [0.3, 0.1 + 0.2] * 25})
    model = MKLRegressor().fit(table, 2 * x + 0.01 * np.sin(np.arange(50)))
    assert model.coef_ == pytest.approx([2, 0], abs=0.01)
    assert list(model.feature_names_in_) == ["x", "constant"]


def test_weights_count_as_repeats_and_can_make_a_majority():
    X, y, _, _ = groups(rng := np.random.default_rng(0))
    counts = rng.integers(4, size=len(y))
    repeated = MKLRegressor().fit(X.repeat(counts, axis=0), y.repeat(counts)).predict(X)
    assert MKLRegressor().fit(X, y, counts).predict(X) == pytest.approx(repeated, abs=1e-3)
    x, is_few = rng.normal(size=(100, 1)), np.arange(100) < 30
    y = np.where(is_few, 3, -3) * x[:, 0] + 0.01 * rng.normal(size=100)
    assert MKLRegressor().fit(x, y, np.where(is_few, 0.9, 0.1)).coef_ == pytest.approx(3, abs=0.01)
