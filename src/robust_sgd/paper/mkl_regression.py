"""MKL-SGD on linear regression: the paper's Figures 3 and 5 to 7, and its claims without one."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Claim, claim
from robust_sgd.analysis.convex_plots import AXIS_NAMES, error_name, medians_note, methods, settings
from robust_sgd.analysis.convex_tables import (
    curves_of,
    distance_table,
    path_table,
    points_of,
    quantiles,
)
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, Outcome, all_of, gain, mostly_lower
from robust_sgd.analysis.frames import by_seed, rows_where, trials_of
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, significant
from robust_sgd.paper.printed import OURS, PAPER
from robust_sgd.study.convex_grids import PROBLEM_AXES
from robust_sgd.study.convex_methods import ConvexMethod

BY_STEP = ("mkl-fig5", "mkl-fig6", "mkl-fig7")
UNSTUCK = ("unstuck_median", "unstuck_low", "unstuck_high")
GROWING_K = list(pairwise(("uniform", "min2", "min3", "min5")))
CLOSER = "Closer to w* in most paired seeds (sign test, 5%)"
SETTING_NAMES = {
    "features": "d = {:g}",
    "noise_variance": "noise {:g}",
    "eps": "ε = {:g}",
}


def settings_with_outliers(*experiments: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each one's name and trials. Several experiments are told apart by their dimension.

    A setting holds all its values of κ, which change too little to count as cases of their own.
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


def distance(trials: pd.DataFrame, selection: str, start: str = "random") -> pd.Series:
    return by_seed(trials_of(trials, ConvexMethod("linear", selection, start)), "moving_average")


def closer(trials: pd.DataFrame, selection: str, other: str) -> Outcome:
    """At each κ."""
    by_kappa = (rows for _, rows in trials.groupby("kappa"))
    return all_of(
        mostly_lower(distance(rows, selection), distance(rows, other)) for rows in by_kappa
    )


def beats_sgd(figure: Evidence) -> Finding:
    found = settings_with_outliers(figure)
    return Finding([Case(name, closer(each, "min2", "uniform")) for name, each in found], CLOSER)


def halving_time(trials: pd.DataFrame, selection: str) -> pd.Series:
    """By seed, the first recorded point at under half the first distance."""
    rows = trials_of(trials, ConvexMethod("linear", selection))
    curves = curves_of(rows)
    halved = curves < curves[:, :1] / 2
    return pd.Series(np.where(halved.any(axis=1), halved.argmax(axis=1), np.inf), rows.seed)


@claim("mkl-slower", PAPER, "A larger k converges more slowly.", *BY_STEP)
def slower(*figures: Evidence) -> Finding:
    cases = []
    for name, trials in settings_with_outliers(*figures):
        outcomes = (
            mostly_lower(halving_time(trials, smaller), halving_time(trials, larger))
            for smaller, larger in GROWING_K
        )
        cases.append(Case(name, all_of(outcomes)))
    test = "Each of k = 2, 3, 5 halves the distance later than the one before (sign test, 5%)"
    return Finding(cases, test)


@claim("mkl-more-robust", PAPER, "A larger k is more robust.", *BY_STEP)
def more_robust(*figures: Evidence) -> Finding:
    cases = [
        Case(name, all_of(closer(trials, larger, smaller) for smaller, larger in GROWING_K))
        for name, trials in settings_with_outliers(*figures)
    ]
    return Finding(cases, "Each of k = 2, 3, 5 ends closer than the one before (sign test, 5%)")


@claim("mkl-beats-median", PAPER, "MKL-SGD beats median-loss SGD.", *BY_STEP)
def beats_median(*figures: Evidence) -> Finding:
    cases = [
        Case(f"{name}, k = {k}", closer(trials, f"min{k}", f"median{k}"))
        for name, trials in settings_with_outliers(*figures)
        for k in (3, 5)
    ]
    return Finding(cases, CLOSER)


@claim("mkl-best-rank", PAPER, "The minimum is the best order statistic.", "mkl-order-statistics")
def best_rank(experiment: Evidence) -> Finding:
    others = set(experiment.frame.selection) - {"min5"}
    cases = [
        Case(name, all_of(closer(trials, "min5", other) for other in others))
        for name, trials in settings_with_outliers(experiment)
    ]
    return Finding(cases, "Closer than every other rank of five (sign test, 5%)")


@claim("mkl-smart-start", PAPER, "A smarter start improves MKL-SGD.", "mkl-smart-start")
def smart_start(experiment: Evidence) -> Finding:
    cases = []
    for name, setting in settings_with_outliers(experiment):
        for (kappa, trials), k in product(setting.groupby("kappa"), (2, 5)):
            # Rounded, since runs that end at one point differ only in their last digits.
            random, smart = (
                np.log(distance(trials, f"min{k}", start)).round(3)
                for start in ("random", "least_squares")
            )
            cases.append(gain(f"{name}, κ = {kappa:g}, k = {k}", random, smart))
    return Finding(cases, "A least-squares start ends closer (paired 95% interval of log distance)")


@claim(
    "mkl-conditioning",
    PAPER,
    "The larger κ is, the fewer outliers MKL-SGD tolerates.",
    "mkl-fig3",
    "mkl-smart-start",
)
def conditioning(figure3: Evidence, larger_k: Evidence) -> Finding:
    cases = []
    for k, experiment in {2: figure3, 5: larger_k}.items():
        for name, trials in settings_with_outliers(experiment):
            well, badly = (distance(rows_where(trials, kappa=each), f"min{k}") for each in (1, 10))
            cases.append(Case(f"{name}, k = {k}", mostly_lower(well, badly)))
    return Finding(
        cases,
        "It ends further from w* at κ = 10 than at κ = 1 (sign test, 5%)",
        "This κ is that of the features, as in Figure 3. Our step size falls as it grows, which "
        "helps under noise. The κ of the proofs compares the samples' curvatures, and "
        "mkl-condition1 checks that one.",
    )


def path_and_stuck_table(evidence: Evidence) -> Table:
    """Also the share of runs that stuck, and the path of the others.

    A run is stuck if it ends further from w* than SGD does with the same seed.
    """
    extra = []
    for _, labels, trials in points_of(evidence):
        setting = {key: labels[key] for key in ("variant", *PROBLEM_AXES, "stepsize")}
        sgd = distance(rows_where(evidence.frame, **setting), "uniform")
        stuck = trials.moving_average > trials.seed.map(sgd)
        curves = curves_of(trials)[~stuck]
        free = quantiles(curves if len(curves) else np.full((1, curves.shape[1]), np.nan))
        extra.append(pd.DataFrame(free).add_prefix("unstuck_").assign(stuck_share=stuck.mean()))
    added = significant(pd.concat(extra, ignore_index=True), *UNSTUCK)
    return Table(path_table(evidence).tidy.reset_index(drop=True).join(added))


def draw_figure3(table: pd.DataFrame) -> Drawing:
    """The least and the largest κ. The CSV file has the others."""
    panels, least = table.groupby("noise_variance"), table.kappa.min()
    figure, [grid] = style.panels(1, len(panels), 3.7, 2.9, sharey=True)
    for axes, (variance, rows) in zip(grid, panels, strict=True):
        for kappa in dict.fromkeys([least, table.kappa.max()]):
            for line, look in methods(rows[rows.kappa == kappa], table):
                look["label"] += f", κ = {kappa:g}"
                if kappa == least:
                    style.band(axes, line.eps, line.low, line.high, look["color"])
                else:
                    look |= {"linestyle": "", "marker": "x"}
                axes.plot(line.eps, line["median"], **look)
        axes.set(title=f"Noise variance {variance:g}", xlabel=AXIS_NAMES["eps"])
        axes.set_xticks(rows.eps.unique())
    grid[0].set_ylabel(error_name(table))
    return Drawing(figure, f"{medians_note(table)} The condition number κ changes little.")


def draw_paths_and_stuck(table: pd.DataFrame) -> Drawing:
    panels = settings(table)
    figure, [grid] = style.panels(1, len(panels), 3.7, 3.3, sharey=True)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        axes.set(title=title, xlabel="Step", xscale="log", yscale="log")
        stuck = []
        for line, look in methods(rows, table):
            axes.plot(line.step, line.unstuck_median, **look | {"marker": ""})
            style.band(axes, line.step, line.unstuck_low, line.unstuck_high, look["color"], 0.1)
            if share := line.stuck_share.iloc[0]:
                stuck.append(f"{look['label']}: {share:.0%} stuck")
        axes.set_xlim(max(1, rows.step.max() / 2000), max(2, rows.step.max()))
        axes.text(0.04, 0.04, "\n".join(stuck) or "No run stuck", transform=axes.transAxes)
    grid[0].set_ylabel(error_name(table, "Distance from w*, if not stuck"))
    return Drawing(
        figure,
        f"Of {table.trials.max()} runs, those that end further from w* than SGD does are stuck. "
        f"Curves are medians over the others; bands span 5% to 95% of them.",
    )


RESULTS = [
    Result("mkl-fig3", distance_table, draw_figure3, experiments=("mkl-fig3",)),
    *(
        Result(name, path_and_stuck_table, draw_paths_and_stuck, experiments=(name,))
        for name in BY_STEP
    ),
]
CLAIMS = [
    Claim(
        "mkl-regression",
        PAPER,
        "With outliers, MKL-SGD beats SGD on regression.",
        ("mkl-fig3",),
        beats_sgd,
    ),
    slower,
    more_robust,
    beats_median,
    best_rank,
    smart_start,
    conditioning,
    Claim(
        "mkl-added-outliers",
        OURS,
        "MKL-SGD also beats SGD if outliers are added to the targets, not put in their place.",
        ("mkl-added-outliers",),
        beats_sgd,
    ),
]
