"""The tables of convex trials. A trial that diverged or failed counts as the worst, always."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from robust_sgd.analysis import tables
from robust_sgd.analysis.agreement import Estimate, interval
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.tables import Sheet, Table
from robust_sgd.common.messages import seed_words
from robust_sgd.study.convex_grids import PROBLEM_AXES, ConvexGrid
from robust_sgd.study.convex_methods import ConvexMethod

Row = dict[str, Any]


def points_of(evidence: Evidence) -> Iterator[tuple[ConvexGrid, Row, pd.DataFrame]]:
    """Yield the grid, the labels and the trials of each setting, method and step size."""
    frame = evidence.frame
    for grid in (trial_set.grid for trial_set in evidence.trial_sets):
        axes = [axis for axis in PROBLEM_AXES if axis in grid.problem_defaults()]
        keys = ["variant", "method", *axes, "model", "selection", "start", "stepsize"]
        for values, trials in frame[frame.variant == grid.label()].groupby(keys, sort=False):
            counts = {"trials": len(trials), "diverged": int(trials.diverged.sum())}
            yield grid, dict(zip(keys, values, strict=True)) | counts, trials


def quantiles(values: Any) -> Row:
    """The median and the 5% and 95% quantiles. The last two avoid interpolating infinities."""
    low, high = np.quantile(values, [0.05, 0.95], axis=0, method="inverted_cdf")
    return {"median": np.median(values, axis=0), "low": low, "high": high}


def curves_of(trials: pd.DataFrame) -> Any:
    """The curves as one array, with a row for each trial and a column for each recorded step."""
    return np.stack(trials.curve.tolist())


def time_table(evidence: Evidence) -> Table:
    rows = []
    for grid, labels, trials in points_of(evidence):
        steps = trials.steps.to_numpy()
        outcome = quantiles(np.minimum(steps, grid.steps))
        outcome["success_rate"] = np.isfinite(steps).mean()
        rows.append(labels | outcome | {"cap": grid.steps, "accuracy": grid.accuracy})
    return Table(pd.DataFrame(rows))


def error_columns(grid: ConvexGrid) -> Row:
    """Return {"error": the error metric's name}, or {} for the distance to the true weights."""
    if grid.measure == "test_error":
        return {"error": "misclassified" if grid.loss_name == "hinge" else "rmse"}
    return {"error": "distance up to sign"} if grid.kind.up_to_sign else {}


def distance_table(evidence: Evidence) -> Table:
    """Tabulate final errors. `wins` counts the seeds on which a method beats the first method."""
    rows = []
    baselines: dict[tuple[Any, ...], pd.DataFrame] = {}
    for grid, labels, trials in points_of(evidence):
        setting = tuple(labels.get(key) for key in ("variant", *PROBLEM_AXES, "stepsize"))
        baseline = baselines.setdefault(setting, trials)
        for iterate in grid.iterates:
            # A grid runs all its methods on the same seeds, in the same order.
            ours, first = trials[iterate].to_numpy(), baseline[iterate].to_numpy()
            measure = {"iterate": iterate, "relative": grid.relative}
            wins = {"wins": int((ours < first).sum())}
            rows.append(labels | measure | quantiles(ours) | wins | error_columns(grid))
            if grid.measure == "test_error":
                both_ended = trials is not baseline and np.isfinite([ours, first]).all()
                rows[-1] |= tables.gain_columns(interval(list(first - ours) if both_ended else []))
            if grid.timed:
                rows[-1]["milliseconds"] = round(trials.milliseconds.median(), 2)
    return Table(tables.significant(pd.DataFrame(rows), "median", "low", "high"))


def test_error_table(evidence: Evidence) -> Table:
    """The table of test errors, laid out with a column for each method."""
    tidy = distance_table(evidence).tidy
    names, blocks, for_print = list(tidy.method.unique()), [], []
    keys = [key for key in ("variant", "stepsize", "iterate") if tidy[key].nunique() > 1]
    for (eps, *others), rows in tidy.fillna({"eps": 0}).groupby(["eps", *keys], sort=False):
        rows = rows.set_index("method").reindex(names)
        errors = [tables.unless_nan(each, ".4g") for each in rows["median"]]
        gains = (Estimate(*each) for each in rows[["gain", "gain_low", "gain_high"]].to_numpy())
        heading = ", ".join([f"{eps:g}", *(f"{k} {v}" for k, v in zip(keys, others, strict=True))])
        gain_texts = (tables.gain_text(each, ".3g") for each in gains)
        blocks.append([[heading, "error", *errors], ["", "gain", *gain_texts]])
        ranges = (f" [{low:.4g}, {high:.4g}]" for low, high in rows[["low", "high"]].to_numpy())
        texts = [error and error + each for error, each in zip(errors, ranges, strict=True)]
        for_print.append([heading, *tables.with_the_best_marked(texts, list(-rows["median"]))])
    what = "RMSE on true held-out targets" if tidy.error[0] == "rmse" else "Test error in percent"
    note = f"{what}: the median over {seed_words(tidy.trials)}."
    header = [ConvexMethod.named(name).label for name in names]
    in_print = [note, "Brackets span 5% to 95% of the seeds. The best of a row is in bold."]
    printed = Sheet(["Share of outliers", *header], [for_print], in_print, labels=1)
    sheet = Sheet(["ε", "", *header], blocks, [note, tables.GAIN_NOTE])
    return Table(tidy, sheet, for_print=printed)


def path_table(evidence: Evidence) -> Table:
    frames = []
    for grid, labels, trials in points_of(evidence):
        axis = {"measure": grid.measure, "step": trials.curve_steps.iloc[0]}
        relative = {"relative": grid.relative and grid.measure == "path"} | error_columns(grid)
        frames.append(pd.DataFrame(labels | axis | quantiles(curves_of(trials)) | relative))
    return Table(tables.significant(pd.concat(frames), "median", "low", "high"))
