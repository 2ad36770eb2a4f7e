"""What the claims about networks share."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from robust_sgd.analysis.agreement import count_agreements
from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, Outcome, gain, more_often
from robust_sgd.analysis.frames import by_seed, runs_where
from robust_sgd.analysis.wording import names
from robust_sgd.common.words import by_count
from robust_sgd.study.columns import label_of

STARVED_BELOW = 5
OUTCOMES: dict[str, Outcome] = {"reproduced": "for", "differs": "against"}


def accuracy(evidence: Evidence, **settings: Any) -> pd.Series:
    """The test accuracies of one cell, by seed."""
    return by_seed(runs_where(evidence.frame, **settings), "test_accuracy")


def gains_over_sgd(table: Evidence, columns: Sequence[str]) -> list[Case]:
    """A case for each noise rate and each of these kept fractions."""
    cases = []
    for eps in table.frame.eps.unique():
        sgd = accuracy(table, eps=eps, column="sgd")
        for column in columns:
            name = f"keep {column} at ε = {eps}" if len(columns) > 1 else f"ε = {eps}"
            cases.append(gain(name, accuracy(table, eps=eps, column=column), sgd))
    return cases


def beats_sgd(table: Evidence) -> Finding:
    cases = gains_over_sgd(table, ["0.6"])
    return Finding(cases, "Points of keep 0.6 over SGD", scale=table.cells[0].scale)


def matches_the_paper(table: Evidence) -> Finding:
    return agreement_of(table.cells)


def agreement_of(cells: Sequence[Cell]) -> Finding:
    """A table fails if no more of its cells are reproduced than differ."""
    agreements = [cell.agreement for cell in cells]
    cases = [
        Case(f"ε = {cell.spec.eps}, {label_of(cell.spec)}", OUTCOMES.get(each, "undecided"))
        for cell, each in zip(cells, agreements, strict=True)
    ]
    fails = agreements.count("differs") >= max(1, agreements.count("reproduced"))
    remark = f"{count_agreements(agreements).capitalize()}."
    if misses := [case for case in cases if case.outcome == "against"]:
        remark += f" {by_count(len(misses), 'This differs', 'These differ')}: {names(misses)}."
    return Finding(cases, remark=remark, ruling="fails" if fails else None)


def best_on_other_seeds(options: pd.DataFrame) -> pd.Series:
    """For each seed (a row), its value in the option (a column) that is best on the others.

    Unlike the best option's values, these owe nothing to a seed's own luck.
    """
    options = options.dropna()
    best = (options.sum() - options).idxmax(axis="columns")
    return pd.Series({seed: options.loc[seed, option] for seed, option in best.items()})


def options_by_seed(runs: pd.DataFrame, setting: str) -> pd.DataFrame:
    """Test accuracies, with a row for each seed and a column for each value of the setting."""
    groups = runs.groupby(setting)
    return pd.DataFrame({value: by_seed(rows, "test_accuracy") for value, rows in groups})


def starvation(name: str, runs: pd.DataFrame) -> tuple[Case, str]:
    """Whether runs with selection lose a class more often than the others, and the counts."""
    starved = runs.worst_class < STARVED_BELOW
    selecting, plain = starved[runs.selects], starved[~runs.selects]
    counts = (
        f"some class ends below {STARVED_BELOW}% in {selecting.sum()} of {len(selecting)} runs "
        f"with selection, and in {plain.sum()} of {len(plain)} without."
    )
    return more_often(name, selecting, plain), counts
