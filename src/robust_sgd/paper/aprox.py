"""The experiments of the aProx talk."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import claim
from robust_sgd.analysis.convex_plots import AXIS_NAMES
from robust_sgd.analysis.convex_tables import curves_of, time_table
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, Outcome, all_of, fact, mostly_lower
from robust_sgd.analysis.frames import by_seed, trials_of
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.paper.printed import TALK
from robust_sgd.paper.step_sizes import good_decades, wider_by_a_decade
from robust_sgd.study.convex_methods import ConvexMethod

UNTUNED = ("aprox-regression-no-noise", "aprox-regression-low-noise")
TUNED = (
    "aprox-regression-ill-conditioned",
    "aprox-hinge-no-noise",
    "aprox-hinge-small-flips",
    "aprox-hinge-large-flips",
    "aprox-phase-retrieval",
)
PARTLY_TUNED = ("Hinge loss, no margin filter", "Hinge loss, accuracy 0.05")
"""The variants of `aprox-sensitivity` that undo only one of two choices."""
BETTER_MODELS = ("truncated", "proximal")
WIDER = "Most trials succeed over at least a decade more of step sizes than with SGD"
SLACK = 1.1


def problems(*experiments: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each one's name and trials."""
    for evidence in experiments:
        for variant, trials in evidence.frame.groupby("variant", sort=False):
            yield variant or evidence.name.removeprefix("aprox-"), trials


def decades_of(trials: pd.DataFrame, model: str) -> float:
    rows = trials_of(trials, ConvexMethod(model))
    return good_decades(np.isfinite(rows.steps).groupby(rows.stepsize).mean().items())


def far_wider(trials: pd.DataFrame, model: str) -> Outcome:
    return wider_by_a_decade(decades_of(trials, model), decades_of(trials, "linear"))


def tolerance_of_step_sizes(settings: Iterable[tuple[str, pd.DataFrame]]) -> Finding:
    cases, remark = [], ""
    for name, trials in settings:
        if any(decades_of(trials, model) >= 0 for model in ("linear", *BETTER_MODELS)):
            cases.append(Case(name, all_of(far_wider(trials, model) for model in BETTER_MODELS)))
        else:
            remark += f" Left out, since no method converges: {name}."
    return Finding(cases, WIDER, remark.strip())


def steps_at_best(trials: pd.DataFrame, model: str) -> pd.Series:
    """By seed, the steps to accuracy at the step size with the lowest median."""
    rows = trials_of(trials, ConvexMethod(model))
    best = rows.groupby("stepsize").steps.median().idxmin()
    return by_seed(rows[rows.stepsize == best], "steps")


@claim(
    "aprox-step-sizes",
    TALK,
    "The truncated and proximal models tolerate far more step sizes than SGD.",
    *UNTUNED,
    "aprox-sensitivity",
)
def step_sizes(*experiments: Evidence) -> Finding:
    """On the settings that we did not choose after seeing results."""
    untuned = (each for each in problems(*experiments) if each[0] not in PARTLY_TUNED)
    return tolerance_of_step_sizes(untuned)


@claim(
    "aprox-step-sizes-tuned",
    TALK,
    "They also tolerate far more in the figures whose settings we chose after seeing results.",
    *TUNED,
)
def tuned_step_sizes(*experiments: Evidence) -> Finding:
    return tolerance_of_step_sizes(problems(*experiments))


@claim(
    "aprox-other-problems",
    TALK,
    "They also tolerate far more on projections, on blind deconvolution and under constraints.",
    "aprox-projections",
    "aprox-deconvolution",
    "aprox-constrained",
)
def other_problems(*experiments: Evidence) -> Finding:
    return tolerance_of_step_sizes(problems(*experiments))


@claim(
    "aprox-nothing-worse",
    TALK,
    "At their best step sizes, better models are no slower than SGD at its best.",
    *UNTUNED,
    *TUNED,
    "aprox-sensitivity",
)
def nothing_worse(*experiments: Evidence) -> Finding:
    cases = []
    for name, trials in problems(*experiments):
        sgd, *others = (steps_at_best(trials, model) for model in ("linear", *BETTER_MODELS))
        if any(np.isfinite(steps.median()) for steps in (sgd, *others)):
            cases.append(Case(name, all_of(mostly_lower(each, SLACK * sgd) for each in others)))
    test = f"Where some method succeeds, both need under {SLACK} times SGD's steps (sign test, 5%)"
    return Finding(cases, test, "This includes the settings that we chose after seeing results.")


@claim(
    "aprox-bundle",
    TALK,
    "The two-line bundle model tolerates far more step sizes than SGD.",
    "aprox-regression-ill-conditioned",
)
def bundle(experiment: Evidence) -> Finding:
    cases = [
        Case("plain", far_wider(experiment.frame, "bundle")),
        Case("floored at zero", far_wider(experiment.frame, "bundle_floored")),
    ]
    return Finding(cases, WIDER)


@claim(
    "aprox-prox-linear",
    TALK,
    "The prox-linear model tolerates far more step sizes than SGD.",
    "aprox-prox-linear",
)
def prox_linear(experiment: Evidence) -> Finding:
    case = Case("smooth phase retrieval", far_wider(experiment.frame, "prox_linear"))
    remark = "On our other losses, its step is the truncated or the proximal one."
    return Finding([case], WIDER, remark)


@claim(
    "aprox-blow-up",
    TALK,
    "On least squares, SGD can blow up where the proximal method does not.",
    "aprox-stability",
)
def blow_up(experiment: Evidence) -> Finding:
    def grows_tenfold(model: str) -> list[bool]:
        curves = curves_of(trials_of(experiment.frame, ConvexMethod(model)))
        return list(curves.max(axis=1) > 10 * curves[:, 0])

    sgd, proximal = grows_tenfold("linear"), grows_tenfold("proximal")
    return Finding(
        [fact("least squares", any(sgd) and not any(proximal))],
        remark=f"Of {len(sgd)} trials, the loss grows over tenfold in {sum(sgd)} with SGD and in "
        f"{sum(proximal)} with the proximal method.",
    )


def draw_sensitivity(table: pd.DataFrame) -> Drawing:
    """A block of rows for each setting, with a row for each model."""
    labels = [ConvexMethod.named(name).label for name in table.method]
    table = table.assign(row=table.variant + ": " + labels, power=np.log10(table.stepsize).round(3))
    shown = table[table.power % 1 == 0]
    shares = 100 * shown.pivot(index="row", columns="power", values="success_rate")
    figure, [[axes]] = style.panels(1, 1, 8.5, 0.24 * len(shares))
    style.draw_numbers(axes, shares.reindex(table.row.unique()), "{:.0f}", (0, 100))
    axes.set_xticks(range(shares.shape[1]), [f"$10^{{{p:g}}}$" for p in shares], rotation=0)
    axes.set(title="Trials that reach the accuracy (%)", xlabel=AXIS_NAMES["stepsize"])
    axes.set_ylabel("Setting and model")
    for border in table.groupby("variant", sort=False).row.nunique().cumsum()[:-1]:
        axes.axhline(border - 0.5, color=style.BLACK, linewidth=0.8)
    return Drawing(
        figure,
        f"There are {table.trials.max()} trials a cell, and a blank one was not run. "
        "The CSV file has the step sizes in between.",
    )


RESULTS = [
    Result("aprox-sensitivity", time_table, draw_sensitivity, experiments=("aprox-sensitivity",))
]
CLAIMS = [step_sizes, tuned_step_sizes, other_problems, bundle, prox_linear, nothing_worse, blow_up]
