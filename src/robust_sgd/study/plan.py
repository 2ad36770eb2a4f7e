"""What one invocation is asked to do, checked before any job starts."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from robust_sgd.errors import UserError
from robust_sgd.study import layout
from robust_sgd.study.catalogue import DERIVED, Result, catalogue
from robust_sgd.study.experiments import (
    EVERYTHING,
    NetworkExperiment,
    read_experiments,
    shipped_experiments,
)
from robust_sgd.study.store import Run, find_runs

OPTIONS = ("only", "retrain", "experiments")


def listed(value: object) -> list[str]:
    """The names in `a,b`, or in the list that Snakemake makes of `[a, b]`."""
    return list(map(str, value)) if isinstance(value, list) else re.findall(r"[^\s,]+", str(value))


class Plan:
    def __init__(
        self, only: Iterable[str] = (), retrain: Iterable[str] = (), config_file: Path | None = None
    ) -> None:
        self.config_file = config_file
        self.experiments = own_experiments(config_file) if config_file else shipped_experiments()
        self.results = catalogue(self.experiments)
        self.wanted = self.named(only) or list(self.results.values())
        self.retrain = self.named(retrain)
        self.retrained = {name for result in self.retrain for name in result.experiments}
        self.runs = {name: find_runs(name, each) for name, each in self.experiments.items()}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """From Snakemake's `--config`."""
        if unknown := sorted(set(options) - set(OPTIONS)):
            raise UserError(f"--config takes {', '.join(OPTIONS)}, not {', '.join(unknown)}")
        only, retrain = (listed(options.get(key, "")) for key in ("only", "retrain"))
        file = options.get("experiments")
        return cls(only, retrain, Path(file) if file else None)

    def options(self) -> dict[str, Any]:
        return {
            "only": [result.name for result in self.wanted],
            "retrain": [result.name for result in self.retrain],
            "experiments": str(self.config_file or ""),
        }

    def named(self, names: Iterable[str]) -> list[Result]:
        asked = [name.lower() for name in names]
        for name in asked:
            if name not in (*self.results, EVERYTHING):
                raise UserError(f"{name!r} is not a name. The names are {', '.join(self.results)}.")
        return [each for name, each in self.results.items() if {name, EVERYTHING} & set(asked)]

    def is_costly(self, result: Result) -> bool:
        return any(self.experiments[name].costly for name in result.experiments)

    def runs_of(self, result: Result) -> list[Run]:
        return [run for name in result.experiments for run in self.runs[name]]

    def trainable(self, costly: bool) -> list[Run]:
        """The runs that a training rule may touch. No finished costly run is ever among them."""
        return [
            run
            for name, experiment in self.experiments.items()
            if experiment.costly == costly
            for run in self.runs[name]
            if not costly or (name in self.retrained and run.source != "local")
        ]

    def local_records(self, result: Result) -> list[Path]:
        """The local records that a result will rest on, once those that are due are computed."""
        return [
            run.path
            for name in result.experiments
            for run in self.runs[name]
            if run.source == "local" or name in self.retrained or not self.experiments[name].costly
        ]

    def training_command(self, name: str) -> str:
        own = ["--config-file", os.path.relpath(self.config_file)] if self.config_file else []
        return shlex.join(["robust-sgd", "reproduce", name, "--retrain", *own])

    def targets(self) -> list[Path]:
        return [
            path
            for result in self.wanted
            for path in (*result.files, result.stamp, *self.local_records(result))
        ]


def own_experiments(file: Path) -> dict[str, NetworkExperiment]:
    experiments = read_experiments(file)
    taken = {result.name for result in DERIVED}
    if Path.cwd() == layout.HOME and file.resolve().parent != layout.HOME / "config":
        taken |= set(shipped_experiments())
    if clashes := sorted(taken & set(experiments)):
        raise UserError(f"{file}: {clashes[0]} names one of the paper's results. Rename it.")
    return experiments
