"""MKL-SGD and `MKLRegressor` against the robust regressors that people use."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Case, mostly_lower, weakest
from robust_sgd.analysis.convex_plots import ERROR_NAMES
from robust_sgd.analysis.convex_tables import quantiles
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import by_seed, rows_where
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, significant
from robust_sgd.study.convex_methods import ConvexMethod

NAME = "rivals-regression"
MKL_SGD = ("linear min2", "linear min5", "truncated min2", "truncated min5")

RATE_LOOKS = {  # each rate that is drawn: its shift within a row, and its look
    0.2: (-0.15, {"color": style.GREY, "marker": "o", "fillstyle": "none"}),
    0.4: (0.15, {"color": style.BLACK, "marker": "o"}),
}
EXACT = 1e-6
"""Errors are clipped to at least this, since smaller ones only reflect a solver's tolerance."""


def at_fair_step_sizes(trials: pd.DataFrame) -> pd.DataFrame:
    """Keep one trial per seed: at the step size with the lowest median error on the other seeds."""
    errors = trials.pivot(index="seed", columns="stepsize", values="error")
    values, seeds = errors.to_numpy(), range(len(errors))
    others = [np.delete(values, seed, axis=0) for seed in seeds] if len(seeds) > 1 else [values]
    best = pd.Series(errors.columns[np.median(others, axis=1).argmin(axis=1)], errors.index)
    return trials[trials.stepsize == trials.seed.map(best)]


def tuned_trials(frame: pd.DataFrame) -> Iterator[tuple[tuple[str, float, str], pd.DataFrame]]:
    frame = frame.assign(error=frame.moving_average.clip(lower=EXACT))
    for point, trials in frame.groupby(["variant", "eps", "method"], sort=False):
        yield point, at_fair_step_sizes(trials)


def tabulate(experiment: Evidence) -> Table:
    on_real_data = {each.grid.label(): each.grid.dataset for each in experiment.trial_sets}
    rows = []
    for (variant, eps, name), trials in tuned_trials(experiment.frame):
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
    """The median milliseconds per fit, or None unless the config sets `timed`.

    Times vary between runs, so leave `timed` off for tables that are committed to git.
    """
    return float(f"{trials.milliseconds.median():.2g}") if "milliseconds" in trials else None


def draw(table: pd.DataFrame) -> Drawing:
    """Draw a panel for each data set, with a row for each method."""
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


def wins(experiment: Evidence, method: str, rivals: Sequence[str]) -> list[Case]:
    """For each setting with outliers, test whether `method` has a lower error than all `rivals`."""
    frame = experiment.frame
    compared = frame[(frame.eps > 0) & frame.method.isin([method, *rivals])]
    tuned, cases = pd.concat(trials for _, trials in tuned_trials(compared)), []
    # These do not select a point of its figure.
    tuned = tuned.drop(columns=["stepsize", "kappa", "noise_variance"], errors="ignore")
    for (variant, eps), trials in tuned.groupby(["variant", "eps"], sort=False):
        ours, *others = (by_seed(rows_where(trials, method=m), "error") for m in (method, *rivals))
        cases.append(weakest(mostly_lower(f"{variant}, ε = {eps:g}", ours, o) for o in others))
    return cases


def torrent_wins(experiment: Evidence) -> list[Case]:
    return [case for case in wins(experiment, "torrent", MKL_SGD) if "Figure 3" in case.name]


RESULTS = [Result.of(NAME, tabulate, draw)]
