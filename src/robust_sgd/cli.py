"""The `robust-sgd` command: its arguments and its exit codes."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robust_sgd.errors import UserError

if TYPE_CHECKING:
    from robust_sgd.study.plan import Plan

app = typer.Typer(
    help="A reproducible replication of MKL-SGD and aProx.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Directory = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Work here. By default: the checkout, or without one the current folder.",
        file_okay=False,
    ),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your experiments, instead of the paper's."),
]
Cores = Annotated[str, typer.Option(metavar="N", help="How many jobs may run at once.")]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", metavar="DEVICE", help="cpu or cuda, for every run of the torch engine."
    ),
]
Eps = Annotated[str, typer.Option(metavar="E", help="The cell's row: the share of wrong labels.")]
Column = Annotated[str, typer.Option(metavar="C", help="sgd, a kept fraction, or oracle.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def open_plan(
    directory: Path | None,
    config_file: Path | None,
    only: Sequence[str] = (),
    retrain: Sequence[str] = (),
    device: str | None = None,
) -> Plan:
    """Enter the working folder, where all result paths start."""
    from robust_sgd.datasets.source import FOLDER_VARIABLE
    from robust_sgd.study.layout import HOME, INSTALLED
    from robust_sgd.study.plan import Plan

    # Paths that the user gave mean what they meant before the change of folder.
    config_file = config_file.resolve() if config_file else None
    if supplied := os.environ.get(FOLDER_VARIABLE):
        os.environ[FOLDER_VARIABLE] = str(Path(supplied).expanduser().resolve())
    folder = directory or (Path.cwd() if INSTALLED else HOME)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
    except OSError as error:
        raise UserError(f"Cannot work in {folder}: {error.strerror}") from error
    return Plan(only, retrain, config_file, device)


def checked_cores(cores: str) -> str:
    if cores.lower() != "all" and not (cores.isdecimal() and int(cores) > 0):
        raise UserError(f"--cores must be a positive whole number or all, not {cores!r}")
    return cores.lower()


@app.command()
def reproduce(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME...]")] = None,
    retrain: Annotated[
        bool,
        typer.Option("--retrain", help="Train costly runs from raw data instead of reading them."),
    ] = False,
    cores: Cores = "all",
    directory: Directory = None,
    config_file: ConfigFile = None,
    device: Device = None,
) -> None:
    """Make every table, figure and note, or the named ones.

    Arguments after -- go to Snakemake.
    """
    from robust_sgd.commands.reproduce import reproduce

    names = names or ["all"]
    plan = open_plan(directory, config_file, names, names if retrain else [], device)
    reproduce(plan, checked_cores(cores), context.obj)


@app.command("list")
def list_results(directory: Directory = None, config_file: ConfigFile = None) -> None:
    """Show every name, its cost and the state of its records."""
    from robust_sgd.commands.states import list_results

    list_results(open_plan(directory, config_file))


@app.command()
def publish(name: str, directory: Directory = None, config_file: ConfigFile = None) -> None:
    """Move finished local records into results/published/."""
    from robust_sgd.commands.publish import publish

    publish(open_plan(directory, config_file, [name]))


@app.command()
def cell(
    table: str,
    eps: Eps,
    column: Column,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Only this seed.")] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="D", help="In table1: mnist, the default, or cifar10.")
    ] = None,
    as_json: AsJson = False,
    cores: Cores = "all",
    directory: Directory = None,
    config_file: ConfigFile = None,
    device: Device = None,
) -> None:
    """Retrain one cell of a table, and compare it.

    Exits with 1 if the rerun is different from the published runs.
    """
    from robust_sgd.commands.cell import print_cell, rerun_cell

    plan = open_plan(directory, config_file, [table], device=device)
    report = rerun_cell(plan, eps, column, dataset, seed, checked_cores(cores))
    print_cell(report, as_json)
    raise typer.Exit(int(report["rerun"] == "different"))


@app.command()
def audit(
    recompute: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="Also retrain N published runs, picked at random."),
    ] = 0,
    as_json: AsJson = False,
    cores: Cores = "all",
    directory: Directory = None,
    config_file: ConfigFile = None,
) -> None:
    """Check that all that is shown follows from the records.

    Exits with 1 if something is wrong with our results. Disagreeing with the paper is no failure.
    """
    from robust_sgd.commands.audit import print_audit, run_audit

    found = run_audit(open_plan(directory, config_file), recompute, checked_cores(cores))
    print_audit(found, as_json)
    raise typer.Exit(int(bool(found.problems)))


def run_app(commands: typer.Typer, name: str) -> None:
    own, for_snakemake = sys.argv[1:], []
    if "--" in own and own[0] == "reproduce":
        own, for_snakemake = own[: own.index("--")], own[own.index("--") + 1 :]
    try:
        commands(own, prog_name=name, obj=for_snakemake)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def main() -> None:
    run_app(app, "robust-sgd")
