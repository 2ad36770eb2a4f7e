"""`load_records`: results as data."""

from os import PathLike
from pathlib import Path

import pandas as pd

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.common.errors import UserError
from robust_sgd.workflow.opening import open_plan

NOT_SCALAR = ["class_accuracy", "curves", "curve", "curve_steps"]


def load_records(
    name: str,
    config_file: str | PathLike[str] | None = None,
    directory: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """A row for each run or trial behind a result, with every setting filled in.

    These are the records that its table uses: local ones where they are current, and otherwise
    published ones. Nothing is computed. `config_file` and `directory` are as on the command line.

    >>> runs = load_records("table2")
    >>> len(runs.query("eps == 0.3 and column == '0.7' and model == 'linear'"))
    5
    """
    folder, file = (Path(each) if each else None for each in (directory, config_file))
    plan = open_plan(folder, file, only=[name])
    names = dict.fromkeys(name for target in plan.wanted for name in target.reads)
    frames = [finished_rows(plan.evidence[each]) for each in names]
    if all(frame.empty for frame in frames):
        training = (plan.command("reproduce", *plan.evidence[each].to_compute) for each in names)
        raise UserError(f"{name} has no records. {next(training, 'It needs none.')}")
    rows = pd.concat([frame for frame in frames if not frame.empty], ignore_index=True)
    return rows.drop(columns=NOT_SCALAR, errors="ignore")


def finished_rows(evidence: Evidence) -> pd.DataFrame:
    if evidence.trial_sets and not evidence.complete:
        return pd.DataFrame()
    return evidence.frame[evidence.frame.source != ""]
