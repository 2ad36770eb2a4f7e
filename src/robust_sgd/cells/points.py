"""Select the points of a convex experiment's figure by their CSV columns, and recompute them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robust_sgd.analysis.agreement import ROUNDING
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.results import Result
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.common.messages import UserError, listed
from robust_sgd.reporting.files import ResultFiles, rows_in
from robust_sgd.study.config import ConvexExperiment
from robust_sgd.study.convex_grids import PROBLEM_AXES, ConvexGrid
from robust_sgd.study.convex_methods import ConvexMethod
from robust_sgd.study.runs import Store
from robust_sgd.workflow.jobs.trials import run_grid
from robust_sgd.workflow.plan import Plan

Row = dict[str, str]
Where = dict[str, str]
NOT_COMPARED = ("wins", "gain", "gain_low", "gain_high", "milliseconds")
"""The CSV columns that a rerun omits, since they depend on the other methods or on the machine."""
MOST_LISTED = 20


def is_convex(plan: Plan) -> bool:
    result = plan.catalogue.results.get(plan.wanted[0].name)
    return bool(result and result.draw and not any(plan.evidence[n].runs for n in result.reads))


def parse_where(conditions: Sequence[str]) -> Where:
    where = {}
    for condition in conditions:
        key, equals, value = (part.strip() for part in condition.partition("="))
        if not equals or key.lower() in where:
            raise UserError(f"--where takes KEY=VALUE, with each key once, and not {condition!r}")
        where[key.lower()] = value
    with suppress(KeyError, ValueError):
        where["method"] = ConvexMethod.named(where["method"]).name
    return where


def same(typed: str, value: object, tolerance: float = 1e-5) -> bool:
    try:
        return math.isclose(float(typed), float(str(value)), rel_tol=tolerance)
    except ValueError:
        return typed.lower() == str(value).lower()


def fits(where: Where, values: dict[str, Any]) -> bool:
    return all(same(where[key], values[key]) for key in where.keys() & values.keys())


def rows_where(name: str, rows: list[Row], where: Where) -> list[Row]:
    for key, value in where.items():
        if key not in rows[0]:
            raise UserError(f"{name} has no column {key!r}. It has {', '.join(rows[0])}.")
        found = list(dict.fromkeys(row[key] for row in rows))
        if not (rows := [row for row in rows if same(value, row[key])]):
            others = listed(found, MOST_LISTED)
            raise UserError(f"{name} has no such point with {key}={value}. It has {others}.")
    return rows


def stored_rows(plan: Plan, where: Where) -> list[Row]:
    """Return the rows of the figure's CSV file that match the filter `where`. If the working folder
    has none of a built-in figure's rows, the CSV file shipped with the package is read."""
    name = plan.wanted[0].name
    rows = ResultFiles(plan.workspace, name).rows()
    if not rows and not plan.options.experiments:
        rows = ResultFiles(Workspace(HOME), name).rows()
    return rows_where(name, rows, where) if rows else []


def narrowed(grid: ConvexGrid, where: Where) -> ConvexGrid | None:
    """Return a copy of `grid` with only the methods and settings that match `where`, or None. All
    step sizes are kept, because a table may report the best of them."""
    methods = [m.name for m in grid.methods() if fits(where, asdict(m) | {"method": m.name})]
    axes = {axis: getattr(grid, axis) for axis in PROBLEM_AXES if getattr(grid, axis)}
    kept = {axis: [v for v in values if fits(where, {axis: v})] for axis, values in axes.items()}
    defaults = {k: v for k, v in grid.problem_defaults().items() if k in {*PROBLEM_AXES} - {*axes}}
    if not (methods and all(kept.values()) and fits(where, defaults | {"variant": grid.label()})):
        return None
    changes = {key: tuple(values) for key, values in (kept | {"columns": methods}).items()}
    return grid.model_copy(update=changes)


def grids_where(plan: Plan, where: Where) -> dict[str, list[ConvexGrid]]:
    """The grids that must run to give the points that match `where`, by experiment."""
    grids = {}
    for name in plan.wanted[0].reads:
        candidates = (narrowed(each.grid, where) for each in plan.evidence[name].trial_sets)
        grids[name] = [grid for grid in candidates if grid]
        if not grids[name]:
            raise UserError(f"{name} has no such point.")
    return grids


def recomputed_rows(plan: Plan, result: Result, where: Where) -> list[Row]:
    with TemporaryDirectory() as folder:
        store, evidence = Store(Workspace(Path(folder))), list[Evidence]()
        for name, grids in grids_where(plan, where).items():
            experiment = ConvexExperiment.model_construct(grids=tuple(grids))
            evidence.append(replace(plan.evidence[name], experiment=experiment, store=store))
            for trial_set in evidence[-1].trial_sets:
                run_grid(store.workspace, name, trial_set.grid, trial_set.path)
        files = ResultFiles(store.workspace, result.name)
        text = files.texts(result.tabulate(*evidence), result.title)[files.csv]
    rows = rows_where(result.name, rows_in(text), where)
    return [{key: row[key] for key in row if key not in NOT_COMPARED} for row in rows]


def rerun_points(plan: Plan, where: Where) -> dict[str, Any]:
    """Recompute the figure's points that match `where`, and compare them with the stored ones.
    Return the report that `robust-sgd cell FIGURE --json` prints."""
    result = plan.catalogue.results[plan.wanted[0].name]
    stored, new = stored_rows(plan, where), recomputed_rows(plan, result, where)

    def equal(tolerance: float) -> bool:
        pairs = zip(new, stored, strict=False)
        values = ((row[key], old.get(key, "")) for row, old in pairs for key in row)
        return len(new) == len(stored) and all(same(*each, tolerance) for each in values)

    if not stored:
        likeness, reason = "nothing to compare", "its table is not made yet"
    elif equal(0):
        likeness, reason = "identical", "every value is the table's"
    elif equal(ROUNDING):
        likeness, reason = "within rounding", f"no value moved by more than {ROUNDING:.1%}"
    else:
        likeness, reason = "different", f"some value moved by more than {ROUNDING:.1%}"
    report = {"figure": result.name, "where": where, "new": new, "stored": stored}
    return report | {"rerun": likeness, "reason": reason}
