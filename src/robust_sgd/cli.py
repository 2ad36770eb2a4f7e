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
    typer.Option(metavar="DIR", help="Work here instead of in the checkout.", file_okay=False),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your experiments, instead of the paper's."),
]
Cores = Annotated[str, typer.Option(metavar="N", help="How many jobs may run at once.")]


def open_plan(
    directory: Path | None,
    config_file: Path | None,
    only: Sequence[str] = (),
    retrain: Sequence[str] = (),
) -> Plan:
    """Enter the working folder, where all result paths start."""
    from robust_sgd.datasets.source import FOLDER_VARIABLE
    from robust_sgd.study.layout import HOME
    from robust_sgd.study.plan import Plan

    # Paths that the user gave mean what they meant before the change of folder.
    config_file = config_file.resolve() if config_file else None
    if supplied := os.environ.get(FOLDER_VARIABLE):
        os.environ[FOLDER_VARIABLE] = str(Path(supplied).expanduser().resolve())
    folder = directory or HOME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
    except OSError as error:
        raise UserError(f"Cannot work in {folder}: {error.strerror}") from error
    return Plan(only, retrain, config_file)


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
) -> None:
    """Make every table and figure, or the named ones.

    Arguments after -- go to Snakemake.
    """
    from robust_sgd.commands.reproduce import reproduce

    names = names or ["all"]
    plan = open_plan(directory, config_file, names, names if retrain else [])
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


def main() -> None:
    own, for_snakemake = sys.argv[1:], []
    if "--" in own and own[0] == "reproduce":
        own, for_snakemake = own[: own.index("--")], own[own.index("--") + 1 :]
    try:
        app(own, prog_name="robust-sgd", obj=for_snakemake)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
