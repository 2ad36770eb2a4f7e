"""The options that several commands take, and their exit codes."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from robust_sgd.common.messages import UserError, one_message
from robust_sgd.workflow import startup  # noqa: F401


def option(metavar: str, help: str, *names: str, **checks: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **checks)


def flag(name: str, help: str, **more: Any) -> Any:
    return typer.Option(name, help=help, **more)


WHERE = "Work here. By default: the checkout, or without one the current folder."
Texts = list[str] | None
Names = Annotated[Texts, typer.Argument(metavar="[NAME...]")]
Directory = Annotated[Path | None, option("DIR", WHERE, file_okay=False)]
ConfigFile = Annotated[Path | None, option("FILE", "Your experiments, instead of the paper's.")]
Settings = Annotated[Texts, option("KEY=VALUE", "Vary a config key. May be repeated.", "--set")]
Cores = Annotated[str, option("N", "How many jobs may run at once.")]
Device = Annotated[str | None, option("DEVICE", "cpu or cuda, for the torch engine.", "--device")]
RunsPerGpu = Annotated[int | None, option("N", "How many runs share a GPU. By default 12.", min=1)]
AsJson = Annotated[bool, flag("--json", "Print JSON, for scripts.")]


def new_app(**settings: Any) -> typer.Typer:
    settings |= {"rich_markup_mode": None, "pretty_exceptions_enable": False}
    return typer.Typer(add_completion=False, **settings)


def run_app(app: typer.Typer, name: str, arguments: list[str], **context: Any) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Latin-1 terminal has no ε
    with one_message():
        app(arguments, prog_name=name, **context)


def checked_cores(cores: str) -> int:
    if cores.lower() != "all" and not (cores.isdecimal() and int(cores) > 0):
        raise UserError(f"--cores must be a positive whole number or all, not {cores!r}")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(cores) if cores.isdecimal() else usable or 1
