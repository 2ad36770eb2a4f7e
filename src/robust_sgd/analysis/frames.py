"""The per-seed frames: a row for each run or trial, with every setting filled in.

Every table and claim is computed from one. Values that are taken from a frame know their `Origin`.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from robust_sgd.common.messages import listed
from robust_sgd.study.convex_grids import POINT_KEYS, PROBLEM_AXES
from robust_sgd.study.convex_methods import ConvexMethod
from robust_sgd.study.records import Metrics, Record, read_trials
from robust_sgd.study.runs import Run, TrialSet
from robust_sgd.training.spec import Spec

PROVENANCE = ("engine", "device", "commit", "dirty", "processor", "seconds", "cpu_seconds")
NETWORK_COLUMNS = [
    *("experiment", "variant", "name", "id", "method", "selects", *Spec.model_fields),
    *("source", "outdated", "status", *Metrics.model_fields, "worst_class", "best_accuracy"),
    *PROVENANCE,
]
TRIAL_SETTINGS = {"decay", "over_trace", "budget", "lines", "measure", "relative", "accuracy"}
TRIAL_MEASURES = ("steps", "last", "average", "moving_average")


class NotInConfig(Exception):
    """The config has no runs with the settings that were asked for."""


def network_frame(runs: Iterable[Run]) -> pd.DataFrame:
    """A data frame with a row per run. An unfinished run has an empty `source` and no metrics."""
    return pd.DataFrame([network_row(run) for run in runs], columns=NETWORK_COLUMNS)


def network_row(run: Run) -> dict[str, Any]:
    spec = run.spec
    return {
        "experiment": run.experiment,
        "variant": run.grid.label(),
        "name": run.name,
        "id": spec.id,
        "method": run.label,
        "selects": spec.selects,
        **spec.model_dump(),
        "architecture": spec.architecture_name,
        "encoder": spec.encoder or "none",
        "loss": spec.loss or "default",
        "select": spec.select or "default",
        "engine": run.engine,
        "source": run.source or "",
        "outdated": run.is_outdated,
        **(measurements(run.record) if run.record else {}),
    }


def measurements(record: Record) -> dict[str, Any]:
    metrics = record.metrics
    by_epoch = [value or 0 for value in metrics.curves.get("test_accuracy", [])]
    known = {k: math.nan if value is None else value for k, value in record.known_metrics().items()}
    known["worst_class"] = min(metrics.class_accuracy)
    known["best_accuracy"] = max(by_epoch, default=math.nan)
    return known | {"status": record.status} | record.provenance.model_dump(include=set(PROVENANCE))


def trial_frame(trial_set: TrialSet) -> pd.DataFrame:
    """A data frame with a row per trial. A failed trial's errors are infinite, so it ranks last.

    The column `curve` holds an array, with a value for each step in the column `curve_steps`.
    """
    record, grid = read_trials(trial_set.path), trial_set.grid
    columns: dict[str, Any] = dict(record.metrics)
    for name in set(columns) & set(TRIAL_MEASURES):
        columns[name] = np.fmin(np.array(columns[name], float), np.inf)
    if "curve" in columns:
        columns["curve"] = list(np.fmin(np.array(columns["curve"], float), np.inf))
        columns["curve_steps"] = [record.curve_steps] * len(columns["curve"])
    fixed = {key: value for key, value in grid.settings()[0].items() if key not in columns}
    labels = {"experiment": trial_set.experiment, "variant": grid.label(), "problem": grid.problem}
    labels |= {"id": trial_set.path.stem, "source": "local"}
    fixed |= {"most_steps": grid.steps, **grid.model_dump(include=TRIAL_SETTINGS)}
    fixed |= grid.constraint.model_dump(exclude_none=True) if grid.constraint else {}
    frame = pd.DataFrame({**labels, **fixed, **columns})
    names = pd.DataFrame(asdict(method) | {"method": method.name} for method in grid.methods())
    frame = frame.merge(names, how="left", on=["model", "selection", "start", "loss"])
    return frame.replace({"loss": {"": grid.loss_name}})


def runs_where(frame: pd.DataFrame, **settings: Any) -> pd.DataFrame:
    """The network runs with these settings. A misspelt key or value is an error."""
    for key, value in settings.items():
        if key in Spec.model_fields:
            TypeAdapter(Spec.model_fields[key].rebuild_annotation()).validate_python(value)
    return rows_where(frame, **settings)


def trials_of(frame: pd.DataFrame, method: ConvexMethod) -> pd.DataFrame:
    return rows_where(frame, method=method.name)


def rows_where(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    rows = frame
    for key, value in values.items():
        rows = rows[rows[key] == value]
    if rows.empty:
        raise NotInConfig(", ".join(f"{key} {value}" for key, value in values.items()))
    return rows


Options = tuple[str, ...]
"""The arguments by which `robust-sgd show` and `cell` select a cell, or a figure's points."""


@dataclass(frozen=True)
class Origin:
    """Where the values of a pandas Series come from. It is the Series' `name`."""

    label: str
    measure: str
    """A key of `workflow/templates/measures.yaml`."""
    by: str
    """What the Series' index holds: seeds, or step sizes."""
    entries: tuple[tuple[float, Options, float], ...]
    """For each value: its index, its cell, and itself."""
    outdated: bool


def as_dicts(rows: pd.DataFrame, keys: Iterable[str]) -> list[dict[str, Any]]:
    """The rows with those of `keys` that they have, several times faster than `to_dict`."""
    columns = {key: rows[key].tolist() for key in keys if key in rows}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def options_of(row: dict[str, Any]) -> Options:
    """The options that select the cell of a row of a frame of runs or of trials."""
    if "problem" not in row:
        column = f"{row['variant']}: {row['name']}" if row["variant"] else row["name"]
        return row["experiment"], "--eps", f"{row['eps']:g}", "--column", column
    point = {key: row.get(key) for key in POINT_KEYS}
    known = {key: value for key, value in point.items() if pd.notna(value) and value != ""}
    where = (f"{k}={v:g}" if isinstance(v, float) else f"{k}={v}" for k, v in known.items())
    return row["experiment"], "--where", *where


def traced(rows: pd.DataFrame, measure: str, by: str = "seed") -> pd.Series:
    """Return the column `measure` of the runs or trials in `rows`, with its `Origin`.

    A derived value must be assigned to a column of `rows` first, under a measure of its own.
    """
    values, is_convex = rows[measure].set_axis(rows[by]), "problem" in rows
    naming = ["experiment", "problem", "variant", "name", "method", *PROBLEM_AXES]
    naming += ["stepsize"] if by == "seed" else []
    cells = map(options_of, as_dicts(rows, naming))
    labels = [ConvexMethod.named(m).label if is_convex else m for m in rows.method.unique()]
    entries = tuple(zip(values.index.tolist(), cells, values.tolist(), strict=True))
    outdated = not is_convex and bool(rows.outdated.any())
    return values.rename(Origin(listed(labels, most=3), measure, by, entries, outdated))


def by_seed(rows: pd.DataFrame, measure: str) -> pd.Series:
    """Return the column `measure` of `rows`, which hold each seed once, indexed by seed."""
    if not rows.seed.is_unique:
        raise NotInConfig("just one setting in each cell")
    return traced(rows, measure)


def by_step_size(rows: pd.DataFrame, measure: str, summary: str) -> pd.Series:
    """Return the `summary`, such as the mean, of `measure` over each step size's seeds."""
    rows = rows.assign(**{measure: rows.groupby("stepsize")[measure].transform(summary)})
    return traced(rows.drop_duplicates("stepsize"), measure, "stepsize")


def paired(values: pd.Series, others: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The two series, cut to the seeds that they share."""
    values, others = values.align(others, join="inner")
    if values.empty:
        raise NotInConfig("seeds that both methods share")
    return values, others
