"""What one invocation is asked to do, checked before any job starts."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from robust_sgd.errors import UserError
from robust_sgd.study.catalogue import DERIVED, ILLUSTRATIONS, Result, catalogue
from robust_sgd.study.documents import validated
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.experiments import (
    EVERYTHING,
    Experiment,
    read_experiments,
    shipped_experiments,
)
from robust_sgd.study.network_grids import Device
from robust_sgd.study.store import Run

OPTIONS = ("only", "retrain", "experiments", "device")


def listed(value: object) -> list[str]:
    """The names in `a,b`, or in the list that Snakemake makes of `[a, b]`."""
    return list(map(str, value)) if isinstance(value, list) else re.findall(r"[^\s,]+", str(value))


class Plan:
    def __init__(
        self,
        only: Iterable[str] = (),
        retrain: Iterable[str] = (),
        config_file: Path | None = None,
        device: str | None = None,
    ) -> None:
        self.config_file = config_file
        self.device: str | None = device and validated(Device, device, "device")
        self.experiments = own_experiments(config_file) if config_file else shipped_experiments()
        self.evidence = {
            name: Evidence(name, experiment, self.training_command(name))
            for name, experiment in self.experiments.items()
        }
        self.results = catalogue(self.experiments, own=config_file is not None)
        self.wanted = self.named(only) or list(self.results.values())
        self.retrain = self.named(retrain)
        self.retrained = {name for result in self.retrain for name in result.experiments}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """From Snakemake's `--config`."""
        if unknown := sorted(set(options) - set(OPTIONS)):
            raise UserError(f"--config takes {', '.join(OPTIONS)}, not {', '.join(unknown)}")
        only, retrain = (listed(options.get(key, "")) for key in ("only", "retrain"))
        file = options.get("experiments")
        return cls(only, retrain, Path(file) if file else None, options.get("device"))

    def options(self) -> dict[str, Any]:
        return {
            "only": [result.name for result in self.wanted],
            "retrain": [result.name for result in self.retrain],
            "experiments": str(self.config_file or ""),
            "device": self.device,
        }

    def named(self, names: Iterable[str]) -> list[Result]:
        asked = [name.lower() for name in names]
        for name in asked:
            if name not in (*self.results, EVERYTHING):
                raise UserError(f"{name!r} is not a name. The names are {', '.join(self.results)}.")
        return [each for name, each in self.results.items() if {name, EVERYTHING} & set(asked)]

    def is_costly(self, result: Result) -> bool:
        return any(self.experiments[name].costly for name in result.experiments)

    def trainable(self, costly: bool) -> list[Run]:
        """The runs that a training rule may touch. No finished costly run is ever among them."""
        return [
            run
            for name, evidence in self.evidence.items()
            if evidence.experiment.costly == costly
            for run in evidence.runs
            if not costly or (name in self.retrained and run.source != "local")
        ]

    def device_for(self, run: Run) -> str:
        return self.device if self.device and run.grid.engine == "torch" else run.grid.device

    def gpu_experiments(self) -> list[str]:
        """Those that are due to train something on a GPU."""
        due = {path for result in self.wanted for path in self.local_records(result)}
        return [
            name
            for name, evidence in self.evidence.items()
            if any(
                run.path in due and run.source != "local" and self.device_for(run) != "cpu"
                for run in evidence.runs
            )
        ]

    def local_records(self, result: Result) -> list[Path]:
        """The local records that a result will rest on, once those that are due are computed."""
        return [
            run.path
            for name in result.reads
            for run in self.evidence[name].parts
            if run.source == "local" or name in self.retrained or not self.experiments[name].costly
        ]

    def training_command(self, name: str) -> str:
        own = ["--config-file", os.path.relpath(self.config_file)] if self.config_file else []
        return shlex.join(["robust-sgd", "reproduce", name, "--retrain", *own])

    def targets(self) -> list[Path]:
        return [path for each in self.wanted for path in (*each.outputs, *self.local_records(each))]


def own_experiments(file: Path) -> dict[str, Experiment]:
    experiments = read_experiments(file)
    taken = {result.name for result in (*DERIVED, *ILLUSTRATIONS)} | set(shipped_experiments())
    if clashes := sorted(taken & set(experiments)):
        raise UserError(f"{file}: {clashes[0]} names one of the paper's results. Rename it.")
    return experiments
