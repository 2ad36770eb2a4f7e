"""`robust-sgd cell`."""

import csv
import json
import math
import statistics
from dataclasses import replace
from typing import Any

from robust_sgd.commands.rerun import retrain
from robust_sgd.commands.states import print_columns
from robust_sgd.study import layout
from robust_sgd.study.cells import Cell
from robust_sgd.study.lookup import find_cell, runs_of_seed
from robust_sgd.study.plan import Plan
from robust_sgd.study.records import Record, read_records
from robust_sgd.study.reference import reduction
from robust_sgd.study.reruns import Comparison, by_seed_noise, compare
from robust_sgd.study.specs import Spec
from robust_sgd.study.store import published_file
from robust_sgd.study.verdicts import interval


def rerun_cell(
    plan: Plan, eps: str, column: str, dataset: str | None, seed: int | None, cores: str
) -> dict[str, Any]:
    [table] = plan.wanted
    cell = find_cell(plan, eps, column, dataset)
    runs = runs_of_seed(cell, seed)
    stored = stored_records(cell)
    records = retrain(plan, runs, cores)
    new = replace(cell, runs=[replace(run, record=r) for run, r in zip(runs, records, strict=True)])

    if pairs := [(record, stored[record.spec]) for record in records if record.spec in stored]:
        comparison = compare(pairs, [each.metrics.test_accuracy for each in stored.values()])
    else:
        comparison = against_tracked_table(table.name, new)
    mean, low, high = (None if math.isnan(x) else round(x, 4) for x in interval(new.accuracies))
    return {
        "table": table.name,
        "dataset": cell.dataset,
        "noise": cell.noise,
        "eps": cell.eps,
        "column": cell.label,
        "scale": reduction(runs[0].spec),
        "seeds": [
            {
                "seed": record.spec.seed,
                "status": record.status,
                "new": cell.accuracy(record),
                "published": cell.accuracy(stored[record.spec]) if record.spec in stored else None,
            }
            for record in records
        ],
        **{"n": len(records), "mean": mean, "ci_low": low, "ci_high": high},
        "paper": cell.paper,
        "verdict": new.verdict,
        "rerun": comparison.outcome,
        "reason": comparison.reason,
    }


def stored_records(cell: Cell) -> dict[Spec, Record]:
    """The published ones, or for runs that have none, the local ones."""
    published = read_records(published_file(cell.runs[0].experiment))
    found = (published.get(run.spec, run.record) for run in cell.runs)
    return {record.spec: record for record in found if record}


def against_tracked_table(name: str, new: Cell) -> Comparison:
    """A fresh clone has no records of a cheap table, but it has the table."""
    file = layout.HOME / layout.TABLES / f"{name}.csv"
    for row in csv.DictReader(file.read_text("utf-8-sig").splitlines() if file.exists() else []):
        place = row["dataset"], float(row["eps"]), row["column"]
        if place == (new.dataset, new.eps, new.label) and row.get("verdict") and row["mean"]:
            n, mean, count = int(row["n"]), float(row["mean"]), len(new.records)
            gap = statistics.fmean(new.accuracies) - mean
            if count == n and abs(gap) < 1e-4:
                return Comparison("identical", "its mean is the tracked table's")
            return by_seed_noise(
                gap, (float(row["ci_high"] or "nan") - mean) * math.sqrt(1 + n / count)
            )
    return Comparison("nothing to compare", "these runs have no stored records")


def print_cell(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, indent=2))
        return

    def number(value: float | None) -> str:
        return "none" if value is None else f"{value:.2f}"

    heading = "{table}: {dataset}, {noise} noise, eps {eps}, column {column}. {scale}"
    print(heading.format(**report).strip())
    rows = [
        (str(row["seed"]), number(row["new"]), number(row["published"]), row["status"])
        for row in report["seeds"]
    ]
    print_columns([("SEED", "NEW", "PUBLISHED", "STATUS"), *rows])
    ends = f" (95% interval {number(report['ci_low'])} to {number(report['ci_high'])})"
    print(f"Mean:    {number(report['mean'])}" + ends * (report["n"] > 1))
    print(f"Paper:   {number(report['paper'])}")
    too_few = report["verdict"] == "not comparable" and report["paper"] and not report["scale"]
    why = " (it needs the paper's seeds and settings)" if too_few else ""
    print(f"Verdict: {report['verdict']}{why}")
    print(f"Rerun:   {report['rerun']}: {report['reason']}")
