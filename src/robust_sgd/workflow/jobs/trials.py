"""Jobs that run the convex solver."""

import time
from pathlib import Path

from robust_sgd.common.files import Workspace, write_atomically
from robust_sgd.common.messages import UserError
from robust_sgd.study import trials as solving
from robust_sgd.study.config import experiment_named
from robust_sgd.study.convex_grids import ConvexGrid
from robust_sgd.study.records import TrialsRecord, describe
from robust_sgd.study.runs import Store
from robust_sgd.study.versions import check_unchanged
from robust_sgd.workflow.progress import job_log

LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "scikit-learn")


def run_trials(
    workspace: Workspace, name: str, files: list[Path], config_file: Path | None = None
) -> None:
    """Run grids of the convex experiment `name`, and write their records to `files`.

    The name of each file says which of the experiment's grids it is for.
    """
    grids = experiment_named(name, config_file).grids
    found = (Store(workspace).trial_set(name, g) for g in grids if isinstance(g, ConvexGrid))
    sets = {each.path.name: each for each in found}
    for file in files:
        trial_set = sets.get(file.name, next(iter(sets.values())))
        check_unchanged(planned=file, today=workspace.relative(trial_set.path))
        run_grid(workspace, name, trial_set.grid, file)


def run_grid(workspace: Workspace, name: str, grid: ConvexGrid, output: Path) -> None:
    provenance = describe("convex", LIBRARIES, "cpu", output.parent.name)
    start = time.perf_counter()
    try:
        with job_log(workspace, output) as log:
            trials, data_hash = solving.run_trials(grid, log)
    except ValueError as error:
        raise UserError(f"{name}: {error}") from error
    measured = {"data_hash": data_hash, "seconds": round(time.perf_counter() - start, 1)}
    record = TrialsRecord(
        format=1,
        spec=grid.spec(),
        status="diverged" if all(trials["diverged"]) else "ok",
        curve_steps=trials.pop("curve_steps", []),
        metrics=trials,
        provenance=provenance.model_copy(update=measured),
    )
    write_atomically(output, record.model_dump_json() + "\n")
