"""The `robust-sgd` command.

Its subcommands import the rest of the package when they run, so that --help answers at once.
"""

import sys
from typing import Annotated

import typer

from robust_sgd.cli.cells import cell, show
from robust_sgd.cli.results import audit, list_results, publish, reproduce
from robust_sgd.cli.shared import flag, new_app, run_app
from robust_sgd.cli.suspects import relabel, suspects
from robust_sgd.common.commits import code_state

app = new_app(
    help="A reproducible replication of MKL-SGD and aProx.",
    epilog="For example, `robust-sgd reproduce` makes all, and `robust-sgd audit` checks it.",
    no_args_is_help=True,
)
app.command()(reproduce)
app.command("list")(list_results)
app.command()(publish)
app.command()(show)
app.command()(cell)
app.command()(audit)
app.command(short_help="List the rows or the images whose label is probably wrong.")(suspects)
app.command(short_help="Apply corrected labels to a copy of the data.")(relabel)


@app.callback(invoke_without_command=True)
def print_version(asked: Annotated[bool, flag("--version", "Show the version.")] = False) -> None:
    if asked:
        from importlib.metadata import version

        commit, is_edited = code_state()
        origin = f", commit {commit[:12]}{' with edits' if is_edited else ''}" if commit else ""
        print(f"robust-sgd {version('robust-sgd')}{origin}")
        raise typer.Exit


def one_where_each(arguments: list[str]) -> list[str]:
    """Rewrite `--where a=1 b=2` as `--where a=1 --where b=2`, which is what the parser takes."""
    spread: list[str] = []
    for word in arguments:
        follows = spread[-2:-1] == ["--where"] and "=" in word and not word.startswith("-")
        spread += ["--where", word] if follows else [word]
    return spread


def main() -> None:
    own, for_snakemake = sys.argv[1:], []
    if "--" in own and own[0] == "reproduce":
        own, for_snakemake = own[: own.index("--")], own[own.index("--") + 1 :]
    run_app(app, "robust-sgd", one_where_each(own), obj=for_snakemake)
