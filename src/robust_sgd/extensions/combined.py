"""Selection and a better model together, which neither source tried."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Case, gain, mostly_lower, observed
from robust_sgd.analysis.comparisons import COLLAPSED, accuracy
from robust_sgd.analysis.convex_plots import AXIS_NAMES, error_name, medians_note, methods
from robust_sgd.analysis.convex_tables import distance_table
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import by_seed, by_step_size, rows_where, runs_where
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.study.convex_methods import ConvexMethod

HINGE, PHASE = "combined-hinge", "combined-phase-retrieval"
GOOD_ERROR = 0.1
BOTH = {"model": "truncated", "column": "0.6"}
ALONE = {
    "selection alone": {"model": "linear", "column": "0.6"},
    "truncation alone": {"model": "truncated", "column": "sgd"},
}
REGIMES = (1e-3, 1e-2, 1e-1, 1)
"""The learning rates that are compared. Larger ones repeat what happens at 1."""
SHOWN_METHODS = ("linear", "linear min5", "truncated", "truncated min5", "truncated absolute")
SHOWN_ERRORS = (1e-4, 10)
BUDGETS = {"budget steps": "equal steps", "budget evaluations": "equal evaluations"}
LARGE_STEPSIZE = 1e3
SHOWN_DISTANCES = (1e-10, 100)


def at_worst_rate(evidence: Evidence, model: str, column: str) -> pd.Series:
    """Each seed's lowest test accuracy over all learning rates."""
    runs = runs_where(evidence.frame, model=model, column=column)
    return by_seed(runs.loc[runs.groupby("seed").test_accuracy.idxmin()], "test_accuracy")


def both_beat(runs: Evidence, model: str, column: str) -> list[Case]:
    both, alone = at_worst_rate(runs, "truncated", "0.6"), at_worst_rate(runs, model, column)
    return [gain("ε = 0.3", both, alone)]


def truncation_can_collapse(runs: Evidence) -> list[Case]:
    cases = []
    for name, column in {"with selection": "0.6", "without selection": "sgd"}.items():
        worst = at_worst_rate(runs, "truncated", column)
        count = (worst < COLLAPSED).sum()
        cases.append(observed(name, count, count, worst))
    return cases


def on_mnist(experiment: Evidence) -> list[Case]:
    cases = []
    for rate, (name, alone) in product(REGIMES, ALONE.items()):
        pair = (accuracy(experiment, learning_rate=rate, **method) for method in (BOTH, alone))
        cases.append(gain(f"over {name} at rate {rate:g}", *pair))
    return cases


def draw_regression(table: pd.DataFrame) -> Drawing:
    """Draw a few of the methods, for the first kind of outlier at its highest rate."""
    first = {key: table[key].iloc[0] for key in ("variant", "iterate")}
    shown = rows_where(table[table.method.isin(SHOWN_METHODS)], eps=table.eps.max(), **first)
    figure, marks = draw_by_step_size(shown, SHOWN_ERRORS)
    return Drawing(figure, f"{marks} The CSV file has the rest of the grid.")


def on_regression(experiment: Evidence) -> list[Case]:
    cases = []
    for variant, trials in rows_where(experiment.frame, eps=0.4).groupby("variant", sort=False):
        wide = {}
        for name, rows in trials.assign(median_error=trials["last"]).groupby("method"):
            errors = by_step_size(rows, "median_error", "median")
            good = errors.index[errors < GOOD_ERROR]
            if len(good) and good.max() >= 1e5 * good.min():
                wide[ConvexMethod.named(name)] = errors
        combine = [each.model != "linear" and each.selection != "uniform" for each in wide]
        case = observed(variant.lower(), wide and all(combine), len(wide), *wide.values())
        cases.append(case._replace(seeds=trials.seed.nunique()))
    return cases


def draw_by_step_size(table: pd.DataFrame, limits: Sequence[float] = SHOWN_DISTANCES) -> Drawing:
    """Plot error against step size, a column per outlier rate and a row per variant."""
    budgets, rates = list(table.variant.unique()), sorted(table.eps.unique())
    of_labels = "error" in table and table.error.iloc[0] == "misclassified"
    limits = (0, 100) if of_labels else limits
    figure, grid = style.panels(len(budgets), len(rates), 3.6, 3, sharex=True, sharey=True)
    for (budget, eps), rows in table.groupby(["variant", "eps"]):
        axes = grid[budgets.index(budget), rates.index(eps)]
        axes.set(title=f"ε = {eps:g}, {BUDGETS.get(budget, budget)}", xscale="log")
        axes.set_yscale("linear" if of_labels else "log")
        for line, look in methods(rows, table):
            middle, low, high = (line[name].clip(*limits) for name in ("median", "low", "high"))
            axes.plot(line.stepsize, middle, markersize=5, **look)
            style.band(axes, line.stepsize, low, high, look["color"], rows.method.nunique())
    for axes in grid[-1]:
        axes.set_xlabel(AXIS_NAMES["stepsize"])
    for axes in grid[:, 0]:
        axes.set_ylabel(error_name(table))
    caption = f"At the last iterate. {medians_note(table)}"
    if set(budgets) & set(BUDGETS):
        caption += " At equal evaluations of the loss, the lowest of k takes 1/k of the steps."
    cut = f" Values are cut off at {limits[0]:g} and {limits[1]:g}, where diverged runs are drawn."
    return Drawing(figure, caption if of_labels else caption + cut)


def errors(trials: pd.DataFrame, method: str, stepsize: float = LARGE_STEPSIZE) -> pd.Series:
    return by_seed(rows_where(trials, method=method, stepsize=stepsize), "last")


def pairs(experiment: Evidence, corrupted: bool) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """Yield (setting name, errors with min-k selection, errors without) for the truncated step.

    `corrupted` picks the settings with outliers if true, and those without if false.
    """
    frame = experiment.frame[(experiment.frame.eps > 0) == corrupted]
    for (budget, eps), trials in frame.groupby(["variant", "eps"], sort=False):
        for k in (3, 5):
            name = f"k = {k}, ε = {eps:g}, {BUDGETS.get(budget, budget)}"
            yield name, errors(trials, f"truncated min{k}"), errors(trials, "truncated")


def flips_destroy_the_tolerance(experiment: Evidence) -> list[Case]:
    def cost_of_a_large_step(eps: float) -> pd.Series:
        trials = rows_where(experiment.frame, variant="budget steps", eps=eps)
        large = rows_where(trials, method="truncated", stepsize=LARGE_STEPSIZE)
        cost = large["last"] - large.seed.map(errors(trials, "truncated", 1))
        rows = large.assign(cost_of_a_large_step=cost).drop(columns="stepsize")
        return by_seed(rows, "cost_of_a_large_step")

    rates = np.trim_zeros(sorted(experiment.frame.eps.unique()))
    return [gain(f"ε = {e:g}", cost_of_a_large_step(e), cost_of_a_large_step(0)) for e in rates]


def selection_gives_it_back(experiment: Evidence) -> list[Case]:
    return [gain(name, alone, both) for name, both, alone in pairs(experiment, corrupted=True)]


def price_on_clean_labels(experiment: Evidence) -> list[Case]:
    return [gain(*pair) for pair in pairs(experiment, corrupted=False)]


def on_phase_retrieval(experiment: Evidence) -> list[Case]:
    return [mostly_lower(*pair) for pair in pairs(experiment, corrupted=True)]


RESULTS = [
    Result.of("combined-regression", distance_table, draw_regression),
    *(Result.of(name, distance_table, draw_by_step_size) for name in (HINGE, PHASE)),
]
