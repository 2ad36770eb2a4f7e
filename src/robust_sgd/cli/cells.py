"""The commands `show` and `cell`, which trace and rerun one number."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robust_sgd.cli import shared
from robust_sgd.cli.shared import Texts, checked_cores, option
from robust_sgd.common.messages import UserError, print_columns
from robust_sgd.workflow.opening import open_plan

if TYPE_CHECKING:
    from robust_sgd.analysis.evidence import Cell
    from robust_sgd.reporting.runs_view import RunsView
    from robust_sgd.workflow.plan import Plan

Eps = Annotated[str | None, option("E", "The row: the share of wrong labels.")]
Column = Annotated[str | None, option("C", "A method, such as sgd or 0.6.")]
Dataset = Annotated[str | None, option("D", "In table1: mnist, the default, or cifar10.")]
Where = Annotated[Texts, option("KEY=VALUE...", "Points of a convex figure, by its CSV's columns.")]
Seeds = Annotated[int | None, option("N", "The cell's first N seeds, or more.", min=1, max=1000)]


def chosen(
    plan: Plan, eps: str | None, column: str | None, dataset: str | None, where: list[str]
) -> Cell | dict[str, str]:
    """Return the table cell that the options select, or row filters for a convex figure's CSV."""
    from robust_sgd.cells.lookup import cell_list, find_cell, network_cells
    from robust_sgd.cells.points import is_convex, parse_where

    if is_convex(plan):
        given = {"eps": eps, "method": column}
        conditions = [*where, *(f"{key}={value}" for key, value in given.items() if value)]
        if not conditions:
            raise UserError("Say which points, by the columns of its CSV file: --where KEY=VALUE")
        return parse_where(conditions)
    cells = network_cells(plan)
    rates = {cell.spec.eps for cell in cells}
    if eps is None and len(rates) == 1:
        eps = str(*rates)
    if where or eps is None or column is None:
        raise UserError(f"Name one of the cells of {plan.wanted[0].name}:{cell_list(cells)}")
    return find_cell(plan, eps, column, dataset)


Report = dict[str, Any]
MAIN_SETTINGS = ("architecture", "train_size", "epochs", "batch_size", "learning_rate")
IN_THE_HEADING = {"dataset", "noise", "eps", "column"}
VALUES = ("median", "low", "high", "success_rate", "x", "y", "seed")


def number(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"


def print_heading(report: Report) -> None:
    from robust_sgd.training.noise import is_simulated

    labels = "{noise} noise, eps {eps}" if is_simulated(report["noise"]) else "{noise} labels"
    heading = "{table}: {dataset}, " + labels + ", column {column}. {scale}"
    print(heading.format(**report).strip())
    if report["pick"]:
        print(f"Held-out labels picked {report['pick']}.")
    if report["score"] != "test accuracy":
        print(f"The score is the {report['score']}.")
    if report["outdated"]:
        print("Its records come from an earlier definition of the method.")


def print_verdict(report: Report) -> None:
    mean, verdict = number(report["mean"]), report["verdict"]
    if report["n"] > 2:
        mean += f" (95% interval {number(report['ci_low'])} to {number(report['ci_high'])})"
    if verdict == "not comparable" and report["paper"] and not report["scale"]:
        verdict += " (it needs the paper's seeds and settings)"
    print(f"Mean:    {mean}")
    print(f"Paper:   {number(report['paper'])}")
    print(f"Verdict: {verdict}")


def print_rows(rows: Sequence[dict[str, str]], stored: Sequence[dict[str, str]] = ()) -> None:
    """Print a figure's points `rows` as a table, beside the earlier values in `stored` if given.

    Columns that are equal in all rows are printed once, above the table.
    """
    keys = [key for key in rows[0] if key in VALUES or len({row.get(key) for row in rows}) > 1]
    print(settings_text({key: value for key, value in rows[0].items() if key not in keys}))
    table = [[row.get(key, "") for key in keys] for row in rows]
    if len(stored) == len(rows) and (main := next((k for k in ("median", "y") if k in keys), None)):
        table = [[*line, old[main]] for line, old in zip(table, stored, strict=True)]
        keys.append(f"stored {main}")
    print_columns([key.upper() for key in keys], table)


def settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{k} {v}" for k, v in settings.items() if v not in (None, "", [], {}))


def show(
    name: str,
    eps: Eps = None,
    column: Column = None,
    dataset: Dataset = None,
    where: Where = None,
    as_json: shared.AsJson = False,
    directory: shared.Directory = None,
    config_file: shared.ConfigFile = None,
) -> None:
    """Trace a claim, a cell or a figure's points to their seeds. Nothing is computed.

    NAME is a claim, a table or a figure. A table without options gets a list of its cells.
    """
    plan = open_plan(directory, config_file)
    from robust_sgd.cells import tracing

    if not (eps or column or where):
        return show_as(as_json, tracing.trace_name(plan, name.lower()), partial(print_name, plan))
    plan.wanted = plan.named([name])
    if isinstance(found := chosen(plan, eps, column, dataset, where or []), dict):
        return show_as(as_json, tracing.trace_points(plan, found), print_points)
    show_as(as_json, tracing.trace_cell(plan, found), partial(print_cell, cell=found))


def show_as(as_json: bool, report: Report, print_text: Callable[[Report], None]) -> None:
    return print(json.dumps(report, indent=2)) if as_json else print_text(report)


def print_name(plan: Plan, report: Report) -> None:
    if report["claim"]:
        print_claim(plan, report["claim"])
    if report["options"]:
        print(f"To see the runs of {report['name']}, add one of:", *report["options"], sep="\n  ")


def print_view(view: RunsView) -> None:
    print(f"\n{view.heading}" if view.heading else "")
    print_columns(view.header, view.rows)
    for line in filter(None, view.commands):
        print(f"To rerun: {line}")


def print_claim(plan: Plan, claim: Report) -> None:
    from robust_sgd.reporting.runs_view import GroupViews, sentence

    view_of = GroupViews(plan.catalogue)
    print(f"{claim['statement']}\nVerdict: {claim['word']} ({claim['role']}, {claim['source']})")
    lacks = claim.get("lacks") and f"Runs are missing: {claim['lacks']}."
    for words in filter(None, [*map(claim.get, ("conditions", "caveat", "found", "note")), lacks]):
        print(words)
    for case in claim["cases"]:
        print(f"\n== {case['name']} ==\n{sentence(claim, case)}")
        for group in case["groups"]:
            print_view(view_of(group))


def print_points(report: Report) -> None:
    print_rows(report["points"])
    if report["trials"]:
        print("\nEach seed:")
        print_rows(report["trials"])
    for grid in report["grids"]:
        settings = grid["settings"] | {"seeds": len(grid["settings"]["seeds"])}
        print(f"Settings: {settings_text(settings)}")
        absent = f"not computed here. To see each seed: {report['make']}"
        print(f"Record:   {grid['file'] or absent}")
    print(f"To rerun: {report['rerun_command']}")


def print_cell(report: Report, cell: Cell) -> None:
    from robust_sgd.reporting.runs_view import cell_view

    print_heading(report)
    told = {*MAIN_SETTINGS, *cell.spec.model_dump(exclude_defaults=True)} - IN_THE_HEADING
    print(f"Settings: {settings_text({k: v for k, v in report['settings'].items() if k in told})}")
    for file in filter(None, dict.fromkeys(run["file"] for run in report["seeds"])):
        print(f"Records:  {file}")
    print_view(cell_view(cell, report["rerun_command"]))
    print_verdict(report)


def cell(
    table: str,
    eps: Eps = None,
    column: Column = None,
    seed: Annotated[int | None, option("S", "Only this seed.")] = None,
    seeds: Seeds = None,
    dataset: Dataset = None,
    where: Where = None,
    settings: shared.Settings = None,
    as_json: shared.AsJson = False,
    cores: shared.Cores = "all",
    directory: shared.Directory = None,
    config_file: shared.ConfigFile = None,
    device: shared.Device = None,
    runs_per_gpu: shared.RunsPerGpu = None,
) -> None:
    """Recompute one cell of a table, and compare it.

    It also takes points of a convex figure, and exits with 1 if the rerun is different.

    For example: robust-sgd cell table2 --eps 0.3 --column 0.7 --seed 0
    """
    options: Any = {"only": [table], "device": device, "runs_per_gpu": runs_per_gpu}
    plan = open_plan(directory, config_file, writes=True, settings=settings or (), **options)
    from robust_sgd.cells.lookup import runs_of_seed, runs_of_seeds
    from robust_sgd.cells.points import rerun_points
    from robust_sgd.cells.retraining import rerun_cell, varied_cell
    from robust_sgd.study.runs import NO_PICK

    found = chosen(plan, eps, column, dataset, where or [])
    if isinstance(found, dict):
        if seeds or seed is not None:
            raise UserError("A point of a convex figure is recomputed on all its seeds.")
        report = rerun_points(plan, found)
    elif seeds and seed is not None:
        raise UserError("Give either --seed or --seeds.")
    elif found.pick == NO_PICK:
        raise UserError(
            f"{found.label} is tuned, and its search is not finished. First run: "
            f"{plan.command('reproduce', *plan.evidence[found.runs[0].experiment].to_compute)}"
        )
    else:
        runs = runs_of_seeds(found, seeds) if seeds else runs_of_seed(found, seed)
        is_varied = plan.evidence[runs[0].experiment].experiment.variation
        report = (varied_cell if is_varied else rerun_cell)(plan, found, runs, checked_cores(cores))
    show_as(as_json, report, print_report)
    raise typer.Exit(1 if report["rerun"] == "different" else 0)


def print_report(report: Report) -> None:
    if "figure" in report:
        print_rows(report["new"], report["stored"])
    else:
        print_heading(report)
        header = "SEED", "NEW", "ORIGINAL" if "varies" in report else "PUBLISHED", "STATUS"
        rows = map(itemgetter("seed", "new", "published", "status"), report["seeds"])
        print_columns(header, ((n, number(new), number(old), ok) for n, new, old, ok in rows))
        if report["n"] != 1:  # one seed says nothing of a mean, ours or the paper's
            print_verdict(report)
    rerun = f"Rerun:   {report['rerun']}: " if "varies" not in report else ""
    print(rerun + report["reason"])
