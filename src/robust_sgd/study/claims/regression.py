"""Claims about MKL-SGD on linear regression."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from robust_sgd.study.claims.judging import OURS, PAPER, Finding, claim, gain, mostly_lower, tally
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.tables.convex import cells

BY_STEP = ("mkl-fig5", "mkl-fig6", "mkl-fig7")
GROWING_K = list(pairwise(("linear", "linear min2", "linear min3", "linear min5")))
CLOSER = "Closer to w* in most paired seeds (sign test, 5%)"
GOOD_ERROR = 0.1


def with_outliers(*experiments: Evidence) -> Iterator[tuple[str, dict[str, dict[str, Any]]]]:
    """Each setting's name, and each method's columns by seed."""
    settings: dict[str, dict[str, dict[str, Any]]] = {}
    for evidence in experiments:
        for grid, labels, by_seed, _ in cells(evidence):
            parts = [f"d = {grid.features}"] * (len(experiments) > 1)
            parts += [f"noise {labels['noise_variance']:g}"] * (len(grid.noise_variance or ()) > 1)
            parts += [f"κ = {labels['kappa']:g}"] * (len(grid.kappa or ()) > 1)
            if labels["eps"]:
                name = ", ".join([*parts, f"ε = {labels['eps']:g}"])
                settings.setdefault(name, {})[labels["method"]] = by_seed
    return iter(settings.items())


def closer(methods: dict[str, dict[str, Any]], method: str, other: str) -> bool:
    return mostly_lower(methods[method]["moving_average"], methods[other]["moving_average"])


def over_sgd(evidence: Evidence) -> Finding:
    cases = {name: closer(each, "linear min2", "linear") for name, each in with_outliers(evidence)}
    return tally(cases, CLOSER)


@claim("mkl-slower", PAPER, "A larger k converges more slowly.", *BY_STEP)
def slower(*figures: Evidence) -> Finding:
    def halving_time(by_seed: dict[str, Any]) -> Any:
        halved = by_seed["curve"] < by_seed["curve"][:, :1] / 2
        return np.where(halved.any(axis=1), halved.argmax(axis=1), np.inf)

    cases = {
        name: all(mostly_lower(halving_time(each[a]), halving_time(each[b])) for a, b in GROWING_K)
        for name, each in with_outliers(*figures)
    }
    return tally(
        cases, "Each of k = 2, 3, 5 halves the distance later than the one before (sign test, 5%)"
    )


@claim("mkl-more-robust", PAPER, "A larger k is more robust.", *BY_STEP)
def more_robust(*figures: Evidence) -> Finding:
    cases = {
        name: all(closer(each, larger, smaller) for smaller, larger in GROWING_K)
        for name, each in with_outliers(*figures)
    }
    return tally(cases, "Each of k = 2, 3, 5 ends closer than the one before (sign test, 5%)")


@claim("mkl-beats-median", PAPER, "MKL-SGD beats median-loss SGD.", *BY_STEP)
def beats_median(*figures: Evidence) -> Finding:
    cases = {
        f"{name}, k = {k}": closer(each, f"linear min{k}", f"linear median{k}")
        for name, each in with_outliers(*figures)
        for k in (3, 5)
    }
    return tally(cases, CLOSER)


@claim("mkl-best-rank", PAPER, "The minimum is the best order statistic.", "mkl-order-statistics")
def best_rank(evidence: Evidence) -> Finding:
    cases = {
        name: all(closer(each, "linear min5", other) for other in each if other != "linear min5")
        for name, each in with_outliers(evidence)
    }
    return tally(cases, "Closer than every other rank of five (sign test, 5%)")


@claim("mkl-smart-start", PAPER, "A smarter start improves MKL-SGD.", "mkl-smart-start")
def smart_start(evidence: Evidence) -> Finding:
    cases = {}
    for name, each in with_outliers(evidence):
        for k in (2, 5):
            random, smart = (each[f"linear min{k}{start}"] for start in ("", " least_squares"))
            logs = (np.log(run["moving_average"]).round(3).tolist() for run in (random, smart))
            cases[f"{name}, k = {k}"] = gain(*logs)[1] > 0
    return tally(cases, "A least-squares start ends closer (paired 95% interval of log distance)")


@claim(
    "combined-regression",
    OURS,
    "Only selection and a better model together survive both 40% outliers and five decades of step "
    "size.",
    "combined-regression",
)
def combined(evidence: Evidence) -> Finding:
    good: dict[str, dict[str, list[float]]] = {}
    for _, labels, by_seed, _ in cells(evidence):
        if labels["eps"] == 0.4 and np.median(by_seed["last"]) < GOOD_ERROR:
            by_method = good.setdefault(labels["variant"], {})
            by_method.setdefault(labels["method"], []).append(labels["stepsize"])
    cases = {}
    for batch in evidence.batches:
        by_method = good.get(batch.grid.variant, {})
        wide = [method for method, steps in by_method.items() if max(steps) >= 1e5 * min(steps)]
        alone = [method for method in wide if method.startswith("linear") or " " not in method]
        cases[batch.grid.variant.lower()] = bool(wide) and not alone
    return tally(
        cases,
        f"Only a combination keeps the last iterate's median relative error under {GOOD_ERROR}",
    )


CLAIMS = [
    claim("mkl-regression", PAPER, "With outliers, MKL-SGD beats SGD on regression.", "mkl-fig3")(
        over_sgd
    ),
    slower,
    more_robust,
    beats_median,
    best_rank,
    smart_start,
    claim(
        "mkl-added-outliers",
        OURS,
        "MKL-SGD also beats SGD if outliers are added to the targets, not put in their place.",
        "mkl-added-outliers",
    )(over_sgd),
    combined,
]
