"""Retrain runs into a separate folder, and compare them with the stored results."""

import math
import random
import statistics
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from robust_sgd.analysis.agreement import Comparison, by_seed_noise, compare
from robust_sgd.analysis.evidence import Cell
from robust_sgd.analysis.frames import network_frame
from robust_sgd.audit.findings import Audit
from robust_sgd.cells.tracing import summary_of
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.common.messages import UserError, counted
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.study.config import ORIGINAL
from robust_sgd.study.records import Record, read_record
from robust_sgd.study.runs import Run, Stored
from robust_sgd.training.spec import Spec
from robust_sgd.workflow.plan import Plan
from robust_sgd.workflow.progress import lock_folder
from robust_sgd.workflow.running import train_directly


def retrain(plan: Plan, runs: Sequence[Run], cores: int, kept: Sequence[Run] = ()) -> list[Run]:
    """Train the runs, and return them with their new records. Those among `kept` go where tables
    find them, and the others into `results/reruns/`."""
    space, specs = plan.workspace, {run.spec for run in kept}
    paths = {run.path_in(space.runs if run.spec in specs else space.reruns): run for run in runs}
    with lock_folder(space):
        for path in (path for path, run in paths.items() if run.spec not in specs):
            path.unlink(missing_ok=True)
        train_directly(plan, paths, cores)
    return [replace(run, stored=Stored(read_record(at), "local", at)) for at, run in paths.items()]


def with_runs(cell: Cell, runs: list[Run]) -> Cell:
    finished = [run for run in runs if run.stored]
    return replace(cell, runs=finished, rows=network_frame(finished))


def pairs_of(new: Sequence[Run], earlier: Sequence[Run]) -> list[tuple[Record, Record]]:
    by_spec = {run.spec: run.record for run in earlier}
    return [(run.record, old) for run in new if run.record and (old := by_spec.get(run.spec))]


def rerun_cell(plan: Plan, cell: Cell, runs: list[Run], cores: int) -> dict[str, Any]:
    """Retrain a cell's `runs`, and return the comparison that `robust-sgd cell --json` prints."""
    [table] = plan.wanted
    asked = {run.spec: run for run in (*runs, *cell.runs)}.values()
    published_first = [replace(run, stored=run.published or run.stored) for run in asked]
    missing = [run for run in cell.runs if run.is_missing and run in runs]
    earlier = with_runs(cell, published_first)
    new = with_runs(cell, retrain(plan, runs, cores, kept=missing))
    if any(run.is_outdated for run in earlier.runs):
        reason = "the published runs come from an earlier definition of the method"
        comparison = Comparison("nothing to compare", reason)
    elif pairs := pairs_of(new.runs, earlier.runs):
        comparison = compare(pairs, list(earlier.rows.test_accuracy))
    else:
        comparison = against_tracked_table(table.name, new)
    judged = {"rerun": comparison.likeness, "reason": comparison.reason}
    if missing:
        remake = plan.command("reproduce", table.name)
        print(f"Runs without a record now have one. To show them: {remake}", file=sys.stderr)
    return summary_of(table.name, new, seed_rows(new, earlier)) | judged


def varied_cell(plan: Plan, cell: Cell, runs: list[Run], cores: int) -> dict[str, Any]:
    """Train those of a variation's `runs` that have no record, and compare with the original."""
    [table], store, evidence = plan.wanted, plan.catalogue.store, plan.evidence[runs[0].experiment]
    missing = [run for run in map(store.with_record, runs) if run.is_missing]
    retrain(plan, missing, cores, kept=missing)
    new = with_runs(cell, list(map(plan.again().catalogue.store.with_record, runs)))
    variation = evidence.experiment.variation
    assert variation is not None
    twin = cell.spec.eps, cell.name.replace(variation.label, ORIGINAL, 1)
    before = next((each for each in evidence.cells if (each.spec.eps, each.name) == twin), None)
    reason = f"Runs trained: {len(missing)}. Records reused: {len(runs) - len(missing)}."
    judged = {"varies": variation.varies, "rerun": "nothing to compare", "reason": reason}
    return summary_of(table.name, new, seed_rows(new, before)) | judged


def seed_rows(new: Cell, earlier: Cell | None) -> list[dict[str, Any]]:
    before = replace(earlier, measure=new.measure).by_seed if earlier else {}
    return [
        {"seed": seed, "status": status, "new": value, "published": before.get(seed)}
        for seed, status, value in new.rows[["seed", "status", new.measure]].values.tolist()
    ]


def against_tracked_table(name: str, new: Cell) -> Comparison:
    """Compare a retrained cell's mean accuracy with the shipped CSV file of the table `name`.

    This is the fallback when no earlier records exist. The repository holds the tables of cheap
    experiments, but not the records of their runs.
    """
    wanted = new.spec.dataset, new.spec.eps, new.name
    for row in ResultFiles(Workspace(HOME), name).rows():
        place = row["dataset"], float(row["eps"]), row["column"]
        if place == wanted and row.get("verdict") and row["mean"]:
            n, mean, count = int(row["n"]), float(row["mean"]), len(new.rows)
            gap = statistics.fmean(new.accuracies) - mean
            if count == n and abs(gap) < 1e-4:
                return Comparison("identical", "its mean is the tracked table's")
            half_width = float(row["ci_high"] or "nan") - mean
            return by_seed_noise(gap, half_width * math.sqrt(1 + n / count))
    return Comparison("nothing to compare", "these runs have no stored records")


def recompute_published(audit: Audit, plan: Plan, count: int, cores: int) -> None:
    """Retrain `count` published runs, picked at random, and add the comparisons to the audit."""
    candidates: dict[tuple[Spec, str], tuple[Run, list[float]]] = {}
    for name in plan.read_experiments:
        for cell in plan.evidence[name].cells:
            published = with_runs(cell, [replace(r, stored=r.published) for r in cell.runs])
            for run in published.runs:
                if plan.device_for(run) == "cpu" and not run.is_outdated:
                    candidates.setdefault((run.spec, run.engine), (run, published.accuracies))
    if count > len(candidates):
        available = counted(len(candidates), "published run")
        raise UserError(f"--recompute is {count}, but only {available} can train on a CPU.")
    chosen = random.sample(list(candidates.values()), count)
    retrained = retrain(plan, [run for run, _ in chosen], cores)
    for again, (run, accuracies) in zip(retrained, chosen, strict=True):
        [(new, old)] = pairs_of([again], [run])
        likeness, reason = compare([(new, old)], accuracies)
        values = {"new": new.metrics.test_accuracy, "published": old.metrics.test_accuracy}
        place = {"experiment": run.experiment, "run": run.spec.id}
        audit.recomputed.append({**place, **values, "rerun": likeness})
        if likeness == "different" and run.stored:
            what = f"retrained, it gives {values['new']} and not {values['published']}: {reason}"
            mend = f"{audit.undo(run.stored.file)}; or {audit.republish(run.experiment)}"
            audit.report(run.stored.file, run.spec.id, what, mend)
