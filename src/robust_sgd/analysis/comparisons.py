"""The comparisons that several topics' claims share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log10
from typing import Any

import numpy as np
import pandas as pd

from robust_sgd.analysis import claims
from robust_sgd.analysis.claims import Case, Outcome, exactly, gain, observed, outcome_of
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import by_seed, by_step_size, network_frame, rows_where, runs_where

STARVED_BELOW = 5
"""A class is starved, or lost, if its test accuracy in percent is below this."""
COLLAPSED = 20
"""A run has collapsed if its test accuracy in percent ends below this."""
CELL_OUTCOMES: dict[str, Outcome] = {"reproduced": "for", "differs": "against"}


def accuracy(evidence: Evidence, measure: str = "test_accuracy", **settings: Any) -> pd.Series:
    """Each seed's `measure` (by default test accuracy) in the one cell that has these settings."""
    return by_seed(runs_where(evidence.frame, **settings), measure)


def compared(
    *evidence: Evidence, cases: Mapping[str, Sequence[Any]], by: str = "gain", **margin: float
) -> list[Case]:
    """Compare two cells in each of the `cases`, by the test in `claims` that `by` names.

    A cell is given by the arguments of `accuracy`, and by `of` if it is not the first experiment's.
    """

    def values(of: str = evidence[0].name, **settings: Any) -> pd.Series:
        return accuracy(next(each for each in evidence if each.name == of), **settings)

    test = getattr(claims, by)
    return [test(name, values(**a), values(**b), **margin) for name, (a, b) in cases.items()]


def loses_a_class(runs: Evidence, **settings: Any) -> list[Case]:
    """Test whether a run with these settings loses a class. Only all can show that none does."""
    worst = accuracy(runs, "worst_class", eps=0.2, **settings)
    lost = worst < STARVED_BELOW
    planned = rows_where(network_frame([*runs.runs, *runs.not_run]), eps=0.2, **settings)
    outcome = outcome_of(lost.any(), len(worst) == len(planned))
    return [observed("ε = 0.2", lost.any(), lost.sum(), worst)._replace(outcome=outcome)]


def setting_name(variant: str, eps: float) -> str:
    if not variant:
        return f"ε = {eps:g}"
    return f"{variant} {eps:g}" if eps else variant


def table_rows(runs: pd.DataFrame) -> Iterator[tuple[str, dict[str, pd.DataFrame]]]:
    """Yield each table row's name, with a dict from each column's name to that cell's runs."""
    for (variant, eps), row in runs.groupby(["variant", "eps"], sort=False):
        yield setting_name(variant, eps), dict(iter(row.groupby("name", sort=False)))


def gains(runs: pd.DataFrame, names: Sequence[str], others: Sequence[str]) -> list[Case]:
    """Test whether each method in `names` is more accurate than each in `others`, row by row."""
    cases = []
    for row, cells in table_rows(runs):
        for pair in ((a, b) for a in names for b in others if a in cells and b in cells):
            ours, theirs = (by_seed(cells[name], "test_accuracy") for name in pair)
            label = cells[pair[len(others) > 1]].method.iloc[0]
            cases.append(gain(f"{label}, {row}" if names[1:] or others[1:] else row, ours, theirs))
    return cases


def beats(table: Evidence, methods: list[str], others: list[str], **settings: Any) -> list[Case]:
    """Test whether the `methods` beat each of the `others`, in each row with these settings."""
    planned = network_frame([*table.runs, *table.not_run])
    for name in (*methods, *others):
        rows_where(planned, name=name)  # which raises, or the claim would hold without that rival
    return gains(runs_where(table.frame, **settings), methods, others)


def agreement_of(cells: Iterable[Cell]) -> list[Case]:
    """Compare each cell with the paper. A case's effect is our mean minus the paper's value."""
    cases = []
    for cell in cells:
        ours, outcome = by_seed(cell.rows, cell.measure), CELL_OUTCOMES.get(cell.agreement)
        name, gap = f"{cell.label}, ε = {cell.spec.eps:g}", exactly(ours.mean() - (cell.paper or 0))
        cases.append(Case(name, outcome or "undecided", gap, len(ours), "rule for cells", (ours,)))
    return cases


def matches_the_paper(table: Evidence) -> list[Case]:
    return agreement_of(table.cells)


def options_by_seed(runs: pd.DataFrame, setting: str) -> pd.DataFrame:
    """Test accuracies, with a row for each seed and a column for each value of the setting."""
    groups = runs.groupby(setting)
    return pd.DataFrame({value: by_seed(rows, "test_accuracy") for value, rows in groups})


def picks_of_other_seeds(options: pd.DataFrame) -> pd.Series:
    """Tune by leave-one-seed-out: give each seed the option that is best on the other seeds.

    `options` has a row per seed and a column per option, such as a learning rate. Picking the best
    option on all seeds instead would bias the scores upwards.
    """
    options = options.dropna()
    return (options.sum() - options).idxmax(axis="columns")


def tuned_on_other_seeds(runs: pd.DataFrame, setting: str) -> pd.Series:
    """Each seed's test accuracy, at the value of `setting` that the other seeds pick."""
    picks = picks_of_other_seeds(options_by_seed(runs, setting))
    return by_seed(runs[runs[setting] == runs.seed.map(picks)].sort_values("seed"), "test_accuracy")


def good_decades(success_rates: pd.Series) -> float:
    """The width, in powers of ten, of the range of step sizes at which most trials succeed.

    `success_rates` is indexed by step size. If no rate exceeds one half, the result is −1.
    """
    good = success_rates.index[success_rates > 0.5]
    return log10(good.max() / good.min()) if len(good) else -1


def converging_range(trials: pd.DataFrame, model: str) -> pd.Series:
    """Each seed's range of the step sizes at which a model converges, in powers of ten."""
    trials = rows_where(trials, model=model)
    powers = np.log10(trials.stepsize).where(np.isfinite(trials.steps)).groupby(trials.seed)
    spans = (powers.max() - powers.min()).fillna(0).round(3)
    seeds = trials.drop_duplicates("seed").drop(columns="stepsize")
    return by_seed(seeds.assign(decades=seeds.seed.map(spans)), "decades")


def wider_range(name: str, ours: pd.DataFrame, rivals: pd.DataFrame) -> Case:
    """Compare the ranges of step sizes at which two methods' runs have a `success_rate` of 1.

    The case is "for" if ours is wider by a power of ten or more, and "against" if it is narrower.
    """
    groups = tuple(by_step_size(each, "success_rate", "mean") for each in (ours, rivals))
    decades, rivals_decades = map(good_decades, groups)
    more = round(max(decades, 0) - max(rivals_decades, 0), 3)
    outcome = outcome_of(more >= 1, decades < rivals_decades - 1e-3)
    return Case(name, outcome, exactly(more), ours.seed.nunique(), groups=groups)
