import json

from robust_sgd.cli import choosing, printing, shared
from robust_sgd.workflow.opening import open_plan


def show(
    name: str,
    eps: choosing.Eps = None,
    column: choosing.Column = None,
    dataset: choosing.Dataset = None,
    where: choosing.Where = None,
    as_json: shared.AsJson = False,
    directory: shared.Directory = None,
    config_file: shared.ConfigFile = None,
) -> None:
    """Trace a number to its seeds, records and settings. Nothing is computed."""
    plan = open_plan(directory, config_file, only=[name])
    from robust_sgd.cells.tracing import trace_cell, trace_points

    found = choosing.chosen(plan, eps, column, dataset, where or [])
    report = trace_points(plan, found) if isinstance(found, dict) else trace_cell(plan, found)
    if as_json:
        print(json.dumps(report, indent=2))
    elif "figure" in report:
        print_points(report)
    else:
        print_cell(report)


def print_points(report: printing.Report) -> None:
    printing.print_points(report["points"])
    for grid in report["grids"]:
        settings = grid["settings"] | {"seeds": len(grid["settings"]["seeds"])}
        print(f"Settings: {printing.settings_text(settings)}")
        print(f"Record:   {grid['file'] or 'not computed here'}")


def print_cell(report: printing.Report) -> None:
    from robust_sgd.reporting.terminal import print_columns

    printing.print_heading(report)
    print(f"Settings: {printing.settings_text(report['settings'])}")
    rows, scores = [], {"value": "ACCURACY" if report["score"] == "test accuracy" else "AGREEMENT"}
    scores["worst_class"] = "WORST CLASS"
    scores |= {"held_out": "HELD-OUT"} if any(run["held_out"] for run in report["seeds"]) else {}
    for run in report["seeds"]:
        commit = run["record"] and run["record"]["provenance"]["commit"]
        where = (run["source"], (commit or "")[:12], run["file"] or "")
        rows.append(
            (run["seed"], *(printing.number(run[key]) for key in scores), run["status"], *where)
        )
    print_columns(("SEED", *scores.values(), "STATUS", "SOURCE", "COMMIT", "FILE"), rows)
    printing.print_verdict(report)
