"""The commands that the workflow's rules run. Each imports only what its own job needs."""

import argparse
from pathlib import Path
from pkgutil import resolve_name

from robust_sgd.common.errors import one_message
from robust_sgd.common.workspace import Workspace
from robust_sgd.workflow import startup  # noqa: F401

RUN = {"name": str, "--variant": str, "--column": str, "--eps": float, "--seed": int}
JOBS: dict[str, tuple[str, dict[str, type]]] = {
    "fetch_dataset": ("data", {"name": str}),
    "corrupt_labels": ("training", RUN),
    "compile_engine": ("training", {}),
    "train": ("training", RUN | {"--device": str, "--runs-per-gpu": int, "--output": Path}),
    "run_trials": ("trials", {"name": str, "--output": Path}),
    "execute_note": ("notes", {"name": str, "--token": str}),
    "tabulate": ("tables", {"name": str, "--token": str}),
    "draw": ("figures", {"name": str, "--token": str}),
    "refresh_docs": ("pages", {"--token": str}),
    "write_article": ("pages", {"--token": str}),
    "write_report": ("pages", {"--token": str}),
}
"""By the name of a rule and of its function: the module in `jobs`, and the arguments."""


def main() -> None:
    parser = argparse.ArgumentParser("python -m robust_sgd.workflow", description=__doc__)
    jobs = parser.add_subparsers(dest="job", required=True)
    for name, (_, arguments) in JOBS.items():
        job = jobs.add_parser(name, argument_default=argparse.SUPPRESS)
        for argument, kind in (arguments | {"--directory": Path, "--config-file": Path}).items():
            job.add_argument(argument, type=kind)
    given = vars(parser.parse_args())
    name, workspace = given.pop("job"), Workspace(given.pop("directory", Path()))
    with one_message():
        function = resolve_name(f"robust_sgd.workflow.jobs.{JOBS[name][0]}:{name}")
        function(workspace, **given)


if __name__ == "__main__":
    main()
