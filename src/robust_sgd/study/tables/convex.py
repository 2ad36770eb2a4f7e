"""The tables of convex trials. A trial that diverged or failed counts as the worst, always."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from robust_sgd.study.convex_grids import PROBLEM_AXES, ConvexGrid, Method
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.records import read_trials
from robust_sgd.study.tables.table import Table, significant

Row = dict[str, Any]


def trials(evidence: Evidence) -> pd.DataFrame:
    """A row for each trial of each variant."""
    return pd.concat(
        pd.DataFrame({"variant": batch.grid.variant, **read_trials(batch.path).metrics})
        for batch in evidence.batches
    )


def cells(evidence: Evidence) -> Iterator[tuple[ConvexGrid, Row, dict[str, Any], list[int]]]:
    """For each setting, method and step size: its grid, labels, columns by seed and curve steps."""
    for batch in evidence.batches:
        record = read_trials(batch.path)
        frame = pd.DataFrame(record.metrics)
        keys = [key for key in (*PROBLEM_AXES, *Method._fields, "stepsize") if key in frame]
        columns = {name: np.array(record.metrics[name], float) for name in frame.columns.drop(keys)}
        groups = frame.groupby(keys, sort=False).indices
        for values, rows in sorted(groups.items(), key=lambda group: group[1][0]):
            # A value that is missing, since the trial failed, becomes infinite.
            own = {name: np.fmin(each[rows], np.inf) for name, each in columns.items()}
            labels = dict(zip(keys, values, strict=True))
            counts = {"trials": len(rows), "diverged": int(own["diverged"].sum())}
            names = {"variant": batch.grid.variant, "method": method_name(labels)}
            yield batch.grid, names | labels | counts, own, record.curve_steps


def method_name(labels: Row) -> str:
    """Its model, and whatever else is not the default."""
    parts = [labels["model"], labels["selection"], labels["start"]]
    return " ".join(part for part in parts if part not in ("uniform", "random"))


def quantiles(values: Any) -> Row:
    """The median, and 5% and 95% quantiles without interpolation, which infinity spoils."""
    low, high = np.quantile(values, [0.05, 0.95], axis=0, method="inverted_cdf")
    return {"median": np.median(values, axis=0), "low": low, "high": high}


def times(evidence: Evidence) -> Table:
    rows = [
        labels
        | quantiles(np.minimum(by_seed["steps"], grid.steps))
        | {"success_rate": np.isfinite(by_seed["steps"]).mean()}
        | {"cap": grid.steps, "accuracy": grid.accuracy}
        for grid, labels, by_seed, _ in cells(evidence)
    ]
    return Table(pd.DataFrame(rows))


def distances(evidence: Evidence) -> Table:
    """`wins` counts the seeds in which a method ends closer than its grid's first method."""
    rows = []
    baselines: dict[tuple[Any, ...], dict[str, Any]] = {}
    for grid, labels, by_seed, _ in cells(evidence):
        setting = tuple(labels.get(key) for key in ("variant", *PROBLEM_AXES, "stepsize"))
        baseline = baselines.setdefault(setting, by_seed)
        for iterate in grid.iterates:
            wins = int((by_seed[iterate] < baseline[iterate]).sum())
            measure = {"iterate": iterate, "relative": grid.relative}
            rows.append(labels | measure | quantiles(by_seed[iterate]) | {"wins": wins})
    return Table(significant(pd.DataFrame(rows), "median", "low", "high"))


def paths(evidence: Evidence) -> Table:
    frames = [
        pd.DataFrame(
            labels | {"measure": grid.measure, "step": steps} | quantiles(by_seed["curve"])
        )
        for grid, labels, by_seed, steps in cells(evidence)
    ]
    return Table(significant(pd.concat(frames), "median", "low", "high"))
