"""Jobs that run the convex solver."""

import sys
import time
from pathlib import Path

from robust_sgd.common.errors import UserError
from robust_sgd.common.files import write_atomically
from robust_sgd.common.words import counted
from robust_sgd.experiments.convex_grids import ConvexGrid
from robust_sgd.experiments.trials import run_trials
from robust_sgd.experiments.versions import check_unchanged, convex_digest
from robust_sgd.records.formats import TrialsRecord
from robust_sgd.records.provenance import describe

LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "scikit-learn")


def run_grid(name: str, grid: ConvexGrid, output: Path) -> None:
    check_unchanged(planned=output.parent.name, today=convex_digest())
    for file in grid.files:
        file.check_unchanged()
    provenance, start = describe("convex", LIBRARIES, "cpu", convex_digest()), time.perf_counter()
    try:
        trials, data_hash = run_trials(grid)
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
    label = f"{name}, {grid.label()}" if grid.label() else name
    print(f"{label}: {counted(grid.size, 'trial')} in {measured['seconds']} s", file=sys.stderr)
