"""`load_records` and `load_curves`: results as data."""

from os import PathLike
from pathlib import Path

import pandas as pd

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import NETWORK_COLUMNS, TRIAL_MEASURES
from robust_sgd.common.messages import UserError
from robust_sgd.workflow.opening import open_plan

Place = str | PathLike[str] | None
NOT_SCALAR = ["class_accuracy", "curves", "curve", "curve_steps"]


def load_records(name: str, config_file: Place = None, directory: Place = None) -> pd.DataFrame:
    """A row for each run or trial behind a result, with every setting filled in.

    These are the records that its table uses: local ones where they are current, and otherwise
    published ones. Nothing is computed. `config_file` and `directory` are as on the command line.

    >>> runs = load_records("table2")
    >>> len(runs.query("eps == 0.3 and name == '0.7'"))
    5
    """
    return rows_of(name, config_file, directory).drop(columns=NOT_SCALAR, errors="ignore")


def load_curves(name: str, config_file: Place = None, directory: Place = None) -> pd.DataFrame:
    """A row for each run and epoch behind a result, with the run's settings and a column for each
    curve that was recorded. A convex result has a row for each trial and recorded step.

    >>> curves = load_curves("mkl-fig4").query("dataset == 'mnist' and seed == 0 and name == 'sgd'")
    >>> len(curves), int(curves.test_accuracy.count())
    (80, 80)
    """
    rows = rows_of(name, config_file, directory)
    if "curves" in rows:
        by_run = (pd.DataFrame(each, dtype=float).assign(run=n) for n, each in rows.curves.items())
        curves = pd.concat(by_run)
        curves.insert(0, "epoch", curves.index + 1)
        settings = rows[NETWORK_COLUMNS[: NETWORK_COLUMNS.index("status") + 1]]
        return settings.join(curves.set_index("run")).reset_index(drop=True)
    if "curve" not in rows:
        raise UserError(f"{name} has no curves. Its measure would have to be path or objective.")
    steps = rows.drop(columns=[*TRIAL_MEASURES], errors="ignore").explode(["curve", "curve_steps"])
    steps = steps.astype({"curve": float, "curve_steps": int}).reset_index(drop=True)
    return steps.rename(columns={"curve": "value", "curve_steps": "step"})


def rows_of(name: str, config_file: Place, directory: Place) -> pd.DataFrame:
    folder, file = (Path(each) if each else None for each in (directory, config_file))
    plan = open_plan(folder, file, only=[name])
    names = dict.fromkeys(name for target in plan.wanted for name in target.reads)
    frames = [finished_rows(plan.evidence[each]) for each in names]
    if all(frame.empty for frame in frames):
        training = (plan.command("reproduce", *plan.evidence[each].to_compute) for each in names)
        raise UserError(f"{name} has no records. {next(training, 'It needs none.')}")
    return pd.concat([frame for frame in frames if not frame.empty], ignore_index=True)


def finished_rows(evidence: Evidence) -> pd.DataFrame:
    if evidence.trial_sets and not evidence.complete:
        return pd.DataFrame()
    return evidence.frame[evidence.frame.source != ""]
