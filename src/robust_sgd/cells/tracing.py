"""Trace a table's cell or a figure's points to their records, for `robust-sgd show --json`."""

import math
from typing import Any

from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.frames import by_seed
from robust_sgd.analysis.intervals import interval
from robust_sgd.cells.points import Where, narrowed, stored_rows
from robust_sgd.common.errors import UserError
from robust_sgd.training.datasets import score_name
from robust_sgd.workflow.plan import Plan


def summary_of(table: str, cell: Cell, seeds: list[dict[str, Any]]) -> dict[str, Any]:
    mean, low, high = (None if math.isnan(x) else round(x, 4) for x in interval(cell.accuracies))
    return {
        "table": table,
        "dataset": cell.spec.dataset,
        "noise": cell.noise,
        "eps": cell.spec.eps,
        "column": cell.name,
        "scale": cell.scale,
        "outdated": cell.is_outdated,
        "score": score_name(cell.spec.dataset, cell.spec.noise).lower(),
        "pick": cell.pick,
        "seeds": seeds,
        "n": len(cell.rows),
        "mean": mean,
        "ci_low": low,
        "ci_high": high,
        "paper": cell.paper,
        "verdict": cell.agreement,
    }


def trace_cell(plan: Plan, cell: Cell) -> dict[str, Any]:
    values, seeds = by_seed(cell.rows, cell.measure).to_dict(), []
    worst = by_seed(cell.rows, "worst_class").to_dict()
    for run in cell.runs:
        seeds.append(
            {
                "seed": run.spec.seed,
                "id": run.spec.id,
                "value": values.get(run.spec.seed),
                "worst_class": worst.get(run.spec.seed),
                "held_out": run.record.known_metrics().get("validation_accuracy")
                if run.record
                else None,
                "status": run.record.status if run.record else "not run",
                "source": run.source,
                "file": str(plan.workspace.relative(run.stored.file)) if run.stored else None,
                "record": run.record.model_dump(mode="json") if run.record else None,
            }
        )
    settings = cell.spec.model_dump(exclude={"seed"}) | {
        "architecture": cell.spec.architecture_name
    }
    return summary_of(plan.wanted[0].name, cell, seeds) | {"settings": settings}


def trace_points(plan: Plan, where: Where) -> dict[str, Any]:
    [figure] = plan.wanted
    if not (points := stored_rows(plan, where)):
        raise UserError(f"Make its table first: {plan.command('reproduce', figure.name)}")
    grids = [
        {
            "settings": each.grid.spec(),
            "file": str(plan.workspace.relative(each.path)) if each.source else None,
        }
        for name in figure.reads
        for each in plan.evidence[name].trial_sets
        if narrowed(each.grid, where)
    ]
    return {"figure": figure.name, "where": where, "points": points, "grids": grids}
