"""The plan for a working folder and a config file, as a user names them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robust_sgd.common.files import HOME, INSTALLED, Workspace
from robust_sgd.common.messages import UserError

if TYPE_CHECKING:
    from robust_sgd.workflow.plan import Plan


def open_plan(
    directory: Path | None,
    config_file: Path | None,
    strict: bool = True,
    writes: bool = False,
    settings: Sequence[str] = (),
    **options: Any,
) -> Plan:
    """Return the `Plan` for a command. A missing `directory` is created only if `writes` is true.

    If `strict`, an unreadable published record is an error. With `settings`, the one result that is
    asked for is varied. `options` are fields of `Options`.
    """
    folder = directory or (Path.cwd() if INSTALLED else HOME)
    if not writes and not folder.is_dir():
        raise UserError(f"There is no folder {folder}.")
    folder.mkdir(parents=True, exist_ok=True)
    workspace = Workspace(folder.resolve())
    keep_caches_writable(workspace)  # before the libraries that have caches are imported

    from robust_sgd.inputs.downloads import FOLDER_VARIABLE
    from robust_sgd.study.config import parse_variation, variation_of, write_config
    from robust_sgd.workflow.plan import Options, Plan

    if settings:
        if len(options["only"]) != 1 or options["only"] == ["all"]:
            raise UserError("With --set, name one table or figure.")
        variation = variation_of(options["only"][0], settings, config_file)
        parse_variation(variation)  # so that bad settings leave no file
        written = write_config(variation, workspace.results / "variations")
        config_file = Path(os.path.relpath(written))
        # The original keeps its records, and only what has none is trained.
        trains = options.pop("retrain", None) or options.get("train_missing")
        options |= {"only": [variation.name], "train_missing": ["all"] if trains else []}
    # Jobs run in the working folder, so the paths that the user gave are made absolute.
    options["experiments"] = config_file.resolve() if config_file else None
    if supplied := os.environ.get(FOLDER_VARIABLE):
        os.environ[FOLDER_VARIABLE] = str(Path(supplied).expanduser().resolve())
    places = {"--config-file": config_file, "--directory": directory}
    typed = [word for flag, path in places.items() if path for word in (flag, str(path))]
    return Plan(workspace, Options.from_config(options), strict, typed)


def keep_caches_writable(workspace: Workspace) -> None:
    """Put the libraries' caches into the working folder if the home folder is read-only."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111, since Path.home() may raise
    if not (home.is_dir() and os.access(home, os.W_OK)):
        for variable in ("XDG_CACHE_HOME", "MPLCONFIGDIR"):
            os.environ.setdefault(variable, str(workspace.results / "cache" / variable.lower()))
