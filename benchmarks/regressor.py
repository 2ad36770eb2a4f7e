"""MKLRegressor against scikit-learn's HuberRegressor, both with their defaults."""

import sys
import time
import warnings
from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.linear_model import HuberRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from robust_sgd.convex.problems import chosen, regression
from robust_sgd.estimators import MKLRegressor
from robust_sgd.inputs.files import Roles
from robust_sgd.inputs.tables import read_table
from robust_sgd.study.records import processor

SEEDS, ROUNDS = range(20), 3


def real_tables(more):
    """Diabetes, cars' fuel use, and any given as FILE.csv:TARGET."""
    cars = pd.read_csv(files("mlxtend") / "data/data/autompg.csv.gz", header=None).to_numpy()
    tables = {
        "Diabetes": load_diabetes(return_X_y=True, scaled=False),
        "Cars": (cars[:, :7].astype(float), cars[:, -1].astype(float)),
    }
    for path, _, target in (each.rpartition(":") for each in more):
        table = read_table(Path(path), Roles(target))
        tables[Path(path).stem] = table.features().plain(), table.numeric_targets()
    return tables


def on_table(X, y, eps):
    """Five-fold RMSE on the true targets. Huber gets scaled columns, which it needs to converge."""
    errors = []
    for seed in SEEDS[:4]:
        rng = np.random.default_rng(seed)
        wild = y.mean() + 3 * y.std() * (1 + rng.normal(size=len(y)))
        given = np.where(chosen(rng, len(y), eps), wild, y)
        for train, test in KFold(5, shuffle=True, random_state=seed).split(X):
            models = MKLRegressor(), make_pipeline(StandardScaler(), HuberRegressor())
            guesses = [model.fit(X[train], given[train]).predict(X[test]) for model in models]
            errors.append(np.mean((guesses - y[test]) ** 2, axis=1))
    return np.sqrt(np.mean(errors, axis=0))


def on_figure3(noise_variance):
    """The median distance from the true weights, with 40% outliers."""
    errors = []
    for seed in SEEDS:
        problem = regression(np.random.default_rng(seed), noise_variance=noise_variance, eps=0.4)
        fits = (model.fit(problem.A, problem.b) for model in (MKLRegressor(), HuberRegressor()))
        errors.append([np.linalg.norm(fit.coef_ - problem.truth) for fit in fits])
    return np.median(errors, axis=0)


def at_scale(rows, columns, spread):
    """Each one's best seconds and its error. The columns' sizes span a factor of `spread`."""
    problem = regression(np.random.default_rng(0), rows, columns, noise_variance=1, eps=0.2)
    sizes = np.geomspace(1, spread, columns)
    X, models, seconds = problem.A * sizes, (MKLRegressor(), HuberRegressor()), []
    for model in models * ROUNDS:
        start = time.perf_counter()
        model.fit(X, problem.b)
        seconds.append(time.perf_counter() - start)
    errors = [np.linalg.norm(model.coef_ * sizes - problem.truth) for model in models]
    return np.reshape(seconds, (ROUNDS, 2)).min(axis=0), errors


def show(name, values):
    print(f"{name:52}{values[0]:12.4g}{values[1]:12.4g}")


def main():
    print(f"One core of {processor('cpu'):40}{'MKL':>12}{'Huber':>12}")
    for (name, table), eps in product(real_tables(sys.argv[1:]).items(), (0, 0.2)):
        show(f"{name}, ε = {eps}: RMSE", on_table(*table, eps))
    for variance in (0, 1):
        show(f"Figure 3, ε = 0.4, noise variance {variance}: distance", on_figure3(variance))
    for rows, columns, spread in (100_000, 100, 1), (100_000, 100, 10), (1000, 10, 1):
        seconds, errors = at_scale(rows, columns, spread)
        name = f"{rows:,} × {columns}, column sizes 1 to {spread}"
        show(f"{name}: distance", errors)
        show(f"{name}: seconds ({seconds[1] / seconds[0]:.1f}×)", seconds)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
