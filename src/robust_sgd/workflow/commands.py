"""The arguments of the rules' commands. `__main__.py` reads them."""

import shlex
from pathlib import Path

from robust_sgd.common.workspace import Workspace
from robust_sgd.study.runs import RunName


def place_arguments(workspace: Workspace, config_file: Path | None = None) -> str:
    """The working folder and the user's config file, where they are not the defaults."""
    words = [] if workspace.root == Path() else ["--directory", str(workspace.root)]
    return shlex.join([*words, "--config-file", str(config_file)] if config_file else words)


def run_arguments(run: RunName) -> str:
    """A variant or a column may start with a hyphen, so each is joined to its flag."""
    variant = [f"--variant={run.variant}"] if run.variant else []
    cell = [f"--eps={run.eps}", f"--column={run.column}", f"--seed={run.seed}"]
    return shlex.join([run.experiment, *variant, *cell])
