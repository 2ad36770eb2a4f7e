"""Retrain runs through the workflow, into a folder of their own."""

from collections.abc import Sequence

from robust_sgd.commands.workflow import run_workflow
from robust_sgd.study.locking import lock_folder
from robust_sgd.study.plan import Plan
from robust_sgd.study.records import Record, read_record
from robust_sgd.study.store import Run, rerun_path


def retrain(plan: Plan, runs: Sequence[Run], cores: str) -> list[Record]:
    paths = [rerun_path(run) for run in runs]
    lock = lock_folder()
    for path in paths:
        path.unlink(missing_ok=True)
    lock.release()
    rerun = Plan.from_options(plan.options() | {"rerun": [str(path) for path in paths]})
    run_workflow(rerun, cores, ["--quiet", "all"])
    return [read_record(path) for path in paths]
