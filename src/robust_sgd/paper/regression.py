"""MKL-SGD on linear regression: the paper's Figures 3 and 5 to 7, and its claims without one."""

from collections.abc import Iterable, Iterator
from itertools import cycle, pairwise, product

import numpy as np
import pandas as pd

from robust_sgd.analysis import convex_plots, style
from robust_sgd.analysis.claims import Case, gain, mostly_lower, weakest
from robust_sgd.analysis.convex_tables import curves_of, distance_table
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import by_seed, rows_where, trials_of
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.study.convex_methods import ConvexMethod

GROWING_K = list(pairwise(("uniform", "min2", "min3", "min5")))
SETTING_NAMES = {"features": "d = {:g}", "noise_variance": "noise {:g}", "eps": "ε = {:g}"}


def settings_with_outliers(*experiments: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the name and the trials of each problem setting that has outliers.

    All condition numbers κ are pooled in one setting, because κ hardly changes the results.
    """
    for evidence in experiments:
        trials = evidence.frame[evidence.frame.eps > 0]
        keys = ["features"] if len(experiments) > 1 else []
        if trials.noise_variance.nunique() > 1:
            keys.append("noise_variance")
        keys.append("eps")
        for values, rows in trials.groupby(keys, sort=False):
            parts = (SETTING_NAMES[k].format(v) for k, v in zip(keys, values, strict=True))
            yield ", ".join(parts), rows


def distance(trials: pd.DataFrame, selection: str) -> pd.Series:
    return by_seed(trials_of(trials, ConvexMethod("linear", selection)), "moving_average")


def closer(name: str, trials: pd.DataFrame, pairs: Iterable[tuple[str, str]]) -> Case:
    """Test whether the first selection rule of each pair ends nearer the true weights.

    Each pair is tested at each condition number κ, and the least favourable case is returned.
    """
    return weakest(
        mostly_lower(name, distance(rows, selection), distance(rows, other))
        for (selection, other), (_, rows) in product(pairs, trials.groupby("kappa"))
    )


def beats_sgd(figure: Evidence) -> list[Case]:
    return [closer(*each, [("min2", "uniform")]) for each in settings_with_outliers(figure)]


def halving_time(trials: pd.DataFrame, selection: str) -> pd.Series:
    """For each seed, the curve index at which the distance to the solution has halved, or inf."""
    rows = trials_of(trials, ConvexMethod("linear", selection))
    curves = curves_of(rows)
    halved = curves < curves[:, :1] / 2
    times = np.where(halved.any(axis=1), halved.argmax(axis=1), np.inf)
    return by_seed(rows.assign(halving_time=times), "halving_time")


def slower(*figures: Evidence) -> list[Case]:
    cases = []
    for name, trials in settings_with_outliers(*figures):
        pairs = ((halving_time(trials, each) for each in pair) for pair in GROWING_K)
        cases.append(weakest(mostly_lower(name, *pair) for pair in pairs))
    return cases


def more_robust(*figures: Evidence) -> list[Case]:
    pairs = [(larger, smaller) for smaller, larger in GROWING_K]
    return [closer(*setting, pairs) for setting in settings_with_outliers(*figures)]


def beats_median(*figures: Evidence) -> list[Case]:
    return [
        closer(f"{name}, k = {k}", trials, [(f"min{k}", f"median{k}")])
        for name, trials in settings_with_outliers(*figures)
        for k in (3, 5)
    ]


def best_rank(experiment: Evidence) -> list[Case]:
    pairs = [("min5", other) for other in experiment.frame.selection.unique() if other != "min5"]
    return [closer(*setting, pairs) for setting in settings_with_outliers(experiment)]


def smart_start(experiment: Evidence) -> list[Case]:
    cases = []
    for name, setting in settings_with_outliers(experiment):
        for (kappa, trials), k in product(setting.groupby("kappa"), (2, 5)):
            # Rounded, since runs that end at one point differ only in their last digits.
            logs = trials.assign(log_error=np.log(trials.moving_average).round(3))
            random, smart = (
                by_seed(trials_of(logs, ConvexMethod("linear", f"min{k}", start)), "log_error")
                for start in ("random", "least_squares")
            )
            cases.append(gain(f"{name}, κ = {kappa:g}, k = {k}", random, smart))
    return cases


def conditioning(figure3: Evidence, larger_k: Evidence) -> list[Case]:
    cases = []
    for k, experiment in {2: figure3, 5: larger_k}.items():
        for name, trials in settings_with_outliers(experiment):
            well, badly = (distance(rows_where(trials, kappa=each), f"min{k}") for each in (1, 10))
            cases.append(mostly_lower(f"{name}, k = {k}", well, badly))
    return cases


def draw_figure3(table: pd.DataFrame) -> Drawing:
    """Draw Figure 3, with a line for each method and condition number κ."""
    if "kappa" not in table or table.stepsize.nunique() > 1 or table.iterate.nunique() > 1:
        return convex_plots.draw_distances(table)  # after --set
    panels, kappas = table.groupby(["variant", "noise_variance"], sort=False), table.kappa.unique()
    across = table.noise_variance.nunique()
    figure, grid = style.wrapped_panels(len(panels), across, width=4.2, height=3.1, sharey=True)
    for axes, ((variant, variance), rows) in zip(grid, panels, strict=True):
        for place, (kappa, marker) in enumerate(zip(kappas, cycle("osD^v"))):
            for line, look in convex_plots.methods(rows[rows.kappa == kappa], table):
                rates = line.eps + 0.014 * (place - (len(kappas) - 1) / 2)
                look |= {"label": f"{look['label']}, κ = {kappa:g}", "marker": marker}
                axes.plot(rates, line["median"], linewidth=1, markersize=5, **look)
                axes.vlines(rates, line.low, line.high, color=look["color"], linewidth=0.9)
        title = f"Noise variance {variance:g}{f', {variant}' if variant else ''}"
        axes.set(title=style.plain(title), xlabel=convex_plots.AXIS_NAMES["eps"])
        axes.set_xticks(rows.eps.unique())
    for axes in grid[::across]:
        axes.set_ylabel(convex_plots.error_name(table))
    return Drawing(figure, convex_plots.whiskers_note(table))


RESULTS = [Result.of("mkl-fig3", distance_table, draw_figure3)]
