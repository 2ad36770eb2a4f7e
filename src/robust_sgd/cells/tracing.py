"""Trace a claim, a table's cell or a figure's points to their runs, for `robust-sgd show`."""

import math
import shlex
from dataclasses import replace
from typing import Any

import pandas as pd

from robust_sgd.analysis.agreement import interval
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import TRIAL_MEASURES
from robust_sgd.cells.lookup import cell_options, network_cells
from robust_sgd.cells.points import Where, fits, is_convex, narrowed, stored_rows
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.common.messages import UserError, nearest
from robust_sgd.reporting.prose import read_facts
from robust_sgd.study.convex_grids import POINT_KEYS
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
    values, seeds = cell.by_seed, []
    worst = replace(cell, measure="worst_class").by_seed
    for run in cell.runs:
        seeds.append(
            {
                "seed": run.spec.seed,
                "id": run.spec.id,
                "value": values.get(run.spec.seed),
                "worst_class": worst.get(run.spec.seed),
                "held_out": run.record and run.record.known_metrics().get("validation_accuracy"),
                "status": run.record.status if run.record else "not run",
                "source": run.source,
                "file": str(plan.workspace.relative(run.stored.file)) if run.stored else None,
                "record": run.record.model_dump(mode="json") if run.record else None,
            }
        )
    name, settings = plan.wanted[0].name, cell.spec.model_dump(exclude={"seed"})
    settings["architecture"] = cell.spec.architecture_name
    more = {"settings": settings, "rerun_command": plan.command("cell", *cell.options_in(name))}
    return summary_of(name, cell, seeds) | more


def trace_name(plan: Plan, name: str) -> dict[str, Any]:
    """The facts of the claim of this name, and the ways to select a part of the result of it."""
    stored = plan.workspace if plan.workspace.facts.exists() else Workspace(HOME)
    claims = {} if plan.options.experiments else read_facts(stored)
    options: list[str] = []
    if name in plan.targets or name not in claims:
        if name not in plan.targets and (near := nearest(name, [*claims, *plan.targets])):
            raise UserError(f"{name!r} names no claim or result. The nearest: {', '.join(near)}.")
        plan.wanted = plan.named([name])
        if not is_convex(plan):
            options = cell_options(network_cells(plan))
        elif rows := stored_rows(plan, {}):
            for key in (each for each in POINT_KEYS if each in rows[0]):
                if any(values := dict.fromkeys(row[key] for row in rows)):
                    options.append(f"--where {key}={' | '.join(map(shlex.quote, values))}")
    return {"name": name, "claim": claims.get(name), "options": options}


def trials_at(evidence: Evidence, where: Where) -> list[dict[str, str]]:
    """Each seed's result at the points that match `where`. A curve's is at `step`, or its end."""
    if not evidence.trial_sets or not evidence.complete:
        return []
    keys = [*POINT_KEYS, "seed"]
    measures = [where["iterate"]] if "iterate" in where else TRIAL_MEASURES
    found = []
    for trial in evidence.frame.to_dict("records"):
        if fits(where, trial):
            row = {key: trial[key] for key in (*keys, *measures) if pd.notna(trial.get(key))}
            if "curve" in trial:
                by_step = dict(zip(trial["curve_steps"], trial["curve"], strict=True))
                step = int(float(where.get("step", max(by_step))))
                row |= {"step": step, "y": by_step.get(step)}
            found.append({k: f"{v:g}" if isinstance(v, float) else str(v) for k, v in row.items()})
    return found


def trace_points(plan: Plan, where: Where) -> dict[str, Any]:
    [figure] = plan.wanted
    if not (points := stored_rows(plan, where)):
        raise UserError(f"Make its table first: {plan.command('reproduce', figure.name)}")
    sets = (each for name in figure.reads for each in plan.evidence[name].trial_sets)
    grids = []
    for each in (each for each in sets if narrowed(each.grid, where)):
        file = each.source and str(plan.workspace.relative(each.path))
        grids.append({"settings": each.grid.spec(), "file": file})
    trials = [row for name in figure.reads for row in trials_at(plan.evidence[name], where)]
    rerun = plan.command("cell", figure.name, "--where", *map("=".join, where.items()))
    commands = {"make": plan.command("reproduce", figure.name), "rerun_command": rerun}
    found = {"figure": figure.name, "where": where, "points": points, "grids": grids}
    return found | {"trials": trials} | commands
