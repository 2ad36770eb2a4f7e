"""The experiments of the aProx talk."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_sgd.analysis.claims import Case, gain, mostly_lower, observed, weakest
from robust_sgd.analysis.comparisons import converging_range, wider_range
from robust_sgd.analysis.convex_plots import draw_times
from robust_sgd.analysis.convex_tables import curves_of, time_table
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import by_seed, trials_of
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.study.convex_methods import ConvexMethod

PARTLY_TUNED = ("Hinge loss, no margin filter", "Hinge loss, accuracy 0.05")
"""The variants of `aprox-sensitivity` that keep one of our two changes to the hinge problem."""
STRICTER = ("Least squares, accuracy 0.01", "Least squares, noise of deviation 1")
"""Its variants that we chose, after seeing results, to be hard for the truncated step."""
BETTER_MODELS = ("truncated", "proximal")
SLACK = 1.1
"""A method counts as no slower than SGD if it needs under this multiple of SGD's steps."""


def problems(*experiments: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    """The name and the trials of each variant of these experiments."""
    for evidence in experiments:
        for variant, trials in evidence.frame.groupby("variant", sort=False):
            yield variant or evidence.name.removeprefix("aprox-"), trials


def wider_than_sgd(name: str, trials: pd.DataFrame, model: str) -> Case:
    marked = trials.assign(success_rate=np.isfinite(trials.steps))
    return wider_range(name, *(trials_of(marked, ConvexMethod(each)) for each in (model, "linear")))


def tolerance_of_step_sizes(*experiments: Evidence) -> list[Case]:
    return [
        weakest(wider_than_sgd(name, trials, model) for model in BETTER_MODELS)
        for name, trials in problems(*experiments)
        if name not in (*PARTLY_TUNED, *STRICTER)
    ]


def wider_on_each_seed(name: str, trials: pd.DataFrame) -> Case:
    return gain(name, converging_range(trials, "truncated"), converging_range(trials, "linear"))


def on_fresh_seeds(experiment: Evidence) -> list[Case]:
    return [wider_on_each_seed("least squares", experiment.frame)]


def wider_with(experiment: Evidence, models: dict[str, str]) -> list[Case]:
    return [wider_than_sgd(name, experiment.frame, model) for name, model in models.items()]


def steps_at_best(trials: pd.DataFrame, model: str) -> pd.Series:
    """For each seed, the steps to reach the target error, at the step size with the best median."""
    rows = trials_of(trials, ConvexMethod(model))
    best = rows.groupby("stepsize").steps.median().idxmin()
    return by_seed(rows[rows.stepsize == best], "steps")


def nothing_worse(*experiments: Evidence) -> list[Case]:
    cases = []
    for name, trials in problems(*experiments):
        sgd, *others = (steps_at_best(trials, model) for model in ("linear", *BETTER_MODELS))
        cases.append(weakest(mostly_lower(name, each, sgd, SLACK) for each in others))
    return cases


def blow_up(experiment: Evidence) -> list[Case]:
    def growth(model: str) -> pd.Series:
        curves = curves_of(trials := trials_of(experiment.frame, ConvexMethod(model)))
        return by_seed(trials.assign(growth=curves.max(axis=1) / curves[:, 0]), "growth")

    sgd, proximal = growth("linear"), growth("proximal")
    holds = (sgd > 10).any() and not (proximal > 10).any()
    return [observed("least squares", holds, (sgd > 10).sum(), sgd, proximal)]


def draw_bundles_apart(table: pd.DataFrame) -> Drawing:
    panel = np.where(table.model.str.startswith("bundle"), "Bundle models", "The main models")
    return draw_times(table.assign(variant=panel))


RESULTS = [Result.of("aprox-regression-ill-conditioned", time_table, draw_bundles_apart)]
