"""MKL-SGD and `MKLRegressor` against the robust regressors that people use."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import claim
from robust_sgd.analysis.convex_plots import ERROR_NAMES
from robust_sgd.analysis.convex_tables import quantiles
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, Outcome, all_of, mostly_lower
from robust_sgd.analysis.frames import by_seed, rows_where
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, significant
from robust_sgd.paper.printed import OURS
from robust_sgd.study.convex_methods import ConvexMethod

NAME = "rivals-regression"
MKL_SGD = ("linear min2", "linear min5", "truncated min2", "truncated min5")
ON_FIGURE_3 = ("Figure 3 without noise", "Figure 3 with noise")
RATE_LOOKS = {  # each rate that is drawn: its shift within a row, and its look
    0.2: (-0.15, {"color": style.GREY, "marker": "o", "fillstyle": "none"}),
    0.4: (0.15, {"color": style.BLACK, "marker": "o"}),
}
EXACT = 1e-6
"""Smaller errors count as this: they say when a method stopped, and not how well it fits."""


def at_fair_step_sizes(trials: pd.DataFrame) -> pd.DataFrame:
    """For each seed, its trial at the step size with the lowest median on the other seeds."""
    errors = trials.pivot(index="seed", columns="stepsize", values="error")
    others = {seed: errors.drop(seed) if len(errors) > 1 else errors for seed in errors.index}
    best = {seed: each.median().idxmin() for seed, each in others.items()}
    return trials[trials.stepsize == trials.seed.map(best)]


def tuned_trials(experiment: Evidence) -> Iterator[tuple[tuple[str, float, str], pd.DataFrame]]:
    frame = experiment.frame.assign(error=experiment.frame.moving_average.clip(lower=EXACT))
    for point, trials in frame.groupby(["variant", "eps", "method"], sort=False):
        yield point, at_fair_step_sizes(trials)


def tabulate(experiment: Evidence) -> Table:
    on_real_data = {each.grid.label(): each.grid.dataset for each in experiment.trial_sets}
    rows = []
    for (variant, eps, name), trials in tuned_trials(experiment):
        method = ConvexMethod.named(name)
        stepsize = None if method.is_estimator else trials.stepsize.mode()[0]
        rows.append(
            {"variant": variant, "method": name, "eps": eps, "selection": method.selection}
            | {"stepsize": stepsize, "trials": len(trials), "diverged": int(trials.diverged.sum())}
            | {"error": "rmse" if on_real_data[variant] else "distance"}
            | quantiles(trials.error.to_numpy())
            | {"milliseconds": median_time(trials)}
        )
    return Table(significant(pd.DataFrame(rows), "median", "low", "high"))


def median_time(trials: pd.DataFrame) -> float | None:
    """Only with `timed: true`. A tracked table must not depend on the machine's speed."""
    return float(f"{trials.milliseconds.median():.2g}") if "milliseconds" in trials else None


def draw(table: pd.DataFrame) -> Drawing:
    """A panel for each data set, and a row for each method."""
    groups, names = table.groupby("variant", sort=False), list(table.method.unique())
    rates = np.intersect1d(table.eps, list(RATE_LOOKS))
    figure, [grid] = style.panels(1, len(groups), 2.5, 3.9, sharey=True)
    for axes, (variant, rows) in zip(grid, groups, strict=True):
        for eps in rates:
            cells, (shift, look) = rows[rows.eps == eps], RATE_LOOKS[eps]
            places = cells.method.map(names.index) + shift
            axes.plot(cells["median"], places, linestyle="", label=f"ε = {eps:g}", **look)
            axes.hlines(places, cells.low, cells.high, color=look["color"], linewidth=0.9)
        axes.set(title=variant, xlabel=ERROR_NAMES.get(rows.error.iloc[0], "Distance from w*"))
        if rows.error.iloc[0] != "rmse":
            axes.set_xscale("log")
            axes.set_xlim(left=min(0.1, axes.get_xlim()[0]))  # so that two ticks have labels
    grid[0].set_yticks(range(len(names)), [ConvexMethod.named(name).label for name in names])
    grid[0].set(ylabel="Method", ylim=(len(names) - 0.5, -0.5))
    return Drawing(
        figure,
        f"Left is better. Medians over {table.trials.max()} paired seeds; lines span 5% to 95% of "
        f"them. Errors under {EXACT:g} are drawn there. Each SGD method has the step size that is "
        f"best on the other seeds, and TORRENT is told ε. The CSV file has the other rates.",
    )


def wins(
    experiment: Evidence, method: str, rivals: tuple[str, ...]
) -> dict[tuple[str, float], Outcome]:
    """For each setting with outliers, whether the method ends closer than all these rivals."""
    tuned = pd.concat(trials for _, trials in tuned_trials(experiment))
    outcomes = {}
    for setting, trials in tuned[tuned.eps > 0].groupby(["variant", "eps"], sort=False):
        ours, *others = (by_seed(rows_where(trials, method=m), "error") for m in (method, *rivals))
        outcomes[setting] = all_of(mostly_lower(ours, each) for each in others)
    return outcomes


def cases_of(outcomes: dict[tuple[str, float], Outcome], only: tuple[str, ...] = ()) -> list[Case]:
    return [
        Case(f"{variant}, ε = {eps:g}", outcome)
        for (variant, eps), outcome in outcomes.items()
        if variant in only or not only
    ]


@claim("rivals-torrent", OURS, "On the paper's own problem, TORRENT beats MKL-SGD.", NAME)
def torrent_wins(experiment: Evidence) -> Finding:
    cases = cases_of(wins(experiment, "torrent", MKL_SGD), ON_FIGURE_3)
    return Finding(cases, "It ends closer than all four kinds of MKL-SGD (sign tests, 5%)")


@claim("rivals-robust-losses", OURS, "With outliers, MKL-SGD beats SGD on a robust loss.", NAME)
def against_robust_losses(experiment: Evidence) -> Finding:
    cases = cases_of(wins(experiment, "linear min5", ("linear absolute", "linear huber")))
    return Finding(cases, "k = 5 ends closer than the absolute and the Huber loss (sign tests, 5%)")


@claim("rivals-regressor", OURS, "With outliers, MKLRegressor beats HuberRegressor.", NAME)
def regressor_against_huber(experiment: Evidence) -> Finding:
    cases = cases_of(wins(experiment, "mklregressor", ("huberregressor",)))
    return Finding(cases, "Its error is lower (sign test, 5%)")


RESULTS = [Result(NAME, tabulate, draw, experiments=(NAME,))]
CLAIMS = [torrent_wins, against_robust_losses, regressor_against_huber]
