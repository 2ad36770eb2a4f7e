"""The commands that make, list, publish and audit results."""

from pathlib import Path
from typing import Annotated, Any

import typer

from robust_sgd.cli import shared
from robust_sgd.cli.shared import ConfigFile, Directory, checked_cores, flag, option
from robust_sgd.common.messages import print_columns
from robust_sgd.workflow.opening import open_plan

STYLE = option("FILE.mplstyle", "Also draw into figures/styled/.", exists=True, dir_okay=False)
MISSING = flag("--train-missing", "Train only the costly runs with no current record.")


def reproduce(
    context: typer.Context,
    names: shared.Names = None,
    retrain: Annotated[bool, flag("--retrain", "Train costly runs, and do not read them.")] = False,
    train_missing: Annotated[bool, MISSING] = False,
    settings: shared.Settings = None,
    style: Annotated[Path | None, STYLE] = None,
    bare: Annotated[bool, flag("--bare", "Also draw there without title or caption.")] = False,
    dry_run: Annotated[bool, flag("--dry-run", "Only count the jobs, and their time.")] = False,
    cores: shared.Cores = "all",
    directory: Directory = None,
    config_file: ConfigFile = None,
    device: shared.Device = None,
    runs_per_gpu: shared.RunsPerGpu = None,
) -> None:
    """Make every table, figure and note, or the named ones.

    Arguments after -- go to Snakemake.
    """
    names = names or ["all"]
    options: Any = {"only": names, "device": device, "runs_per_gpu": runs_per_gpu}
    options |= {"retrain": retrain and names, "train_missing": train_missing and names}
    plan = open_plan(directory, config_file, writes=True, settings=settings or (), **options)
    from robust_sgd.workflow import building
    from robust_sgd.workflow.running import ONLY_COUNT, stays_on_this_machine

    for_snakemake = [*context.obj, *ONLY_COUNT] if dry_run else context.obj
    if not device and stays_on_this_machine(for_snakemake):
        plan = building.without_what_needs_a_missing_gpu(plan)
    if style:
        from robust_sgd.reporting.figures import check_style  # which loads Matplotlib

        check_style(style)
    if (built := building.build(plan, checked_cores(cores), for_snakemake)) and (style or bare):
        building.draw_styled(built, style, bare)


def list_results(directory: Directory = None, config_file: ConfigFile = None) -> None:
    """Show every name, its cost and the state of its records."""
    plan = open_plan(directory, config_file)
    from robust_sgd.reporting.topics import HEADINGS
    from robust_sgd.workflow.summary import advice, state

    for part in (*HEADINGS, None):
        heading = HEADINGS[part] if part else "Pages"
        rows = []
        for target in (each for each in plan.targets.values() if each.part == part):
            cost = "costly" if plan.catalogue.is_costly(target.experiments) else "cheap"
            title = "" if part == "support" else target.title
            rows.append((target.name, cost, state(plan, target), title))
        if rows:
            print("Your results:" if config_file and part == "extension" else f"{heading}:")
            print_columns(("NAME", "COST", "RECORDS", "" if part == "support" else "TITLE"), rows)
            print()
    print("Costly results are read from published records, unless you pass --retrain.")
    example = plan.command("reproduce", next(iter(plan.targets)))
    print(f"To make one of them: {example}", *advice(plan), sep="\n")


def publish(name: str, directory: Directory = None, config_file: ConfigFile = None) -> None:
    """Move finished local records into results/published/."""
    plan = open_plan(directory, config_file, only=[name])
    from robust_sgd.workflow import building

    building.publish(plan, checked_cores("all"))


def audit(
    names: shared.Names = None,
    recompute: Annotated[int, option("N", "Also retrain N random published runs.", min=0)] = 0,
    as_json: shared.AsJson = False,
    cores: shared.Cores = "all",
    directory: Directory = None,
    config_file: ConfigFile = None,
) -> None:
    """Check that all that is shown, or the named results, follow from the records.

    It makes them again in a scratch folder and compares, unless nothing changed since `reproduce`.
    Exits with 1 if something is wrong with our results. Disagreeing with the paper is no failure.
    """
    plan = open_plan(directory, config_file, strict=False, only=names)
    from robust_sgd.audit.checks import run_checks
    from robust_sgd.audit.findings import print_json, print_text
    from robust_sgd.cells.retraining import recompute_published

    found = run_checks(plan, checked_cores(cores))
    if recompute and found.all_readable:
        recompute_published(found, plan, recompute, checked_cores(cores))
    (print_json if as_json else print_text)(found)
    raise typer.Exit(1 if found.faults else 0)
