"""Claims about the aProx experiments."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from robust_sgd.study.claims.judging import TALK, Finding, claim, mostly_lower, tally
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.tables.convex import cells

PROBLEMS = (
    "aprox-regression-no-noise",
    "aprox-regression-low-noise",
    "aprox-regression-ill-conditioned",
    "aprox-hinge-no-noise",
    "aprox-hinge-small-flips",
    "aprox-hinge-large-flips",
    "aprox-phase-retrieval",
    "aprox-sensitivity",
)
Times = dict[str, dict[float, Any]]
"""Steps to accuracy, by model, step size and seed."""


def problems(*experiments: Evidence) -> Iterator[tuple[str, Times]]:
    named: dict[str, Times] = {}
    for evidence in experiments:
        for _, labels, by_seed, _ in cells(evidence):
            times = named.setdefault(labels["variant"] or evidence.name.removeprefix("aprox-"), {})
            times.setdefault(labels["model"], {})[labels["stepsize"]] = by_seed["steps"]
    return iter(named.items())


def far_wider(times: Times, model: str) -> bool:
    def decades(model: str) -> float:
        good = [size for size, steps in times[model].items() if np.isfinite(steps).mean() > 0.5]
        return float(np.log10(max(good) / min(good))) if good else 0

    return decades(model) >= decades("linear") + 0.999


WIDER = "Most trials succeed over at least a decade more of step sizes than with SGD"


@claim(
    "aprox-step-sizes",
    TALK,
    "The truncated and proximal models tolerate far more step sizes than SGD.",
    *PROBLEMS,
)
def step_sizes(*experiments: Evidence) -> Finding:
    cases = {
        name: far_wider(times, "truncated") and far_wider(times, "proximal")
        for name, times in problems(*experiments)
    }
    return tally(cases, WIDER)


@claim(
    "aprox-nothing-worse",
    TALK,
    "At their best step sizes, better models are no slower than SGD at its best.",
    *PROBLEMS,
)
def nothing_worse(*experiments: Evidence) -> Finding:
    cases = {}
    for name, times in problems(*experiments):
        sgd, *others = (
            min(times[m].values(), key=np.median) for m in ("linear", "truncated", "proximal")
        )
        if np.isfinite(np.median([sgd, *others], axis=1)).any():
            cases[name] = not any(mostly_lower(sgd, other) for other in others)
    return tally(cases, "Where some method succeeds, SGD is faster than neither (sign test, 5%)")


@claim(
    "aprox-bundle",
    TALK,
    "The two-line bundle model tolerates far more step sizes than SGD.",
    "aprox-regression-ill-conditioned",
)
def bundle(evidence: Evidence) -> Finding:
    [(_, times)] = problems(evidence)
    cases = {
        "plain": far_wider(times, "bundle"),
        "floored at zero": far_wider(times, "bundle_floored"),
    }
    return tally(cases, WIDER)


@claim(
    "aprox-blow-up",
    TALK,
    "On least squares, SGD can blow up where the proximal method does not.",
    "aprox-stability",
)
def blow_up(evidence: Evidence) -> Finding:
    curves = {labels["model"]: by_seed["curve"] for _, labels, by_seed, _ in cells(evidence)}
    sgd, proximal = (
        int((c.max(1) > 10 * c[:, 0]).sum()) for c in (curves["linear"], curves["proximal"])
    )
    return Finding(
        "holds" if sgd and not proximal else "fails",
        f"Of {len(curves['linear'])} trials, the loss grows over tenfold in {sgd} with SGD and in "
        f"{proximal} with the proximal method.",
    )


CLAIMS = [step_sizes, bundle, nothing_worse, blow_up]
