"""What one invocation is asked to do, checked before any job starts."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from robust_sgd.errors import UserError
from robust_sgd.study.catalogue import CLAIMS, DERIVED, ILLUSTRATIONS, Result, catalogue
from robust_sgd.study.devices import gpu_count, no_gpu
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.experiments import (
    EVERYTHING,
    Experiment,
    read_experiments,
    shipped_experiments,
)
from robust_sgd.study.network_grids import Device
from robust_sgd.study.pages import Page, pages
from robust_sgd.study.store import Run, rerun_path
from robust_sgd.study.yaml_files import validated

OPTIONS = ("only", "retrain", "experiments", "device", "rerun")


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
        rerun: Iterable[str] = (),
    ) -> None:
        """With `rerun`, paths in `results/reruns/`, it trains those runs and does nothing else."""
        self.config_file = config_file
        self.device: str | None = device and validated(Device, device, "device")
        self.experiments = own_experiments(config_file) if config_file else shipped_experiments()
        self.evidence = {
            name: Evidence(name, experiment, self.training_command(name))
            for name, experiment in self.experiments.items()
        }
        self.tables = catalogue(self.experiments, own=config_file is not None)
        self.results: dict[str, Result | Page] = {**self.tables, **({} if config_file else pages())}
        self.rerun = [Path(path) for path in rerun]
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
        return cls(
            only,
            retrain,
            Path(file) if file else None,
            options.get("device"),
            options.get("rerun", ()),
        )

    def options(self) -> dict[str, Any]:
        return {
            "only": [result.name for result in self.wanted],
            "retrain": [result.name for result in self.retrain],
            "experiments": str(self.config_file or ""),
            "device": self.device,
            "rerun": list(map(str, self.rerun)),
        }

    def named(self, names: Iterable[str]) -> list[Result | Page]:
        asked = [name.lower() for name in names]
        for name in asked:
            if name not in (*self.results, EVERYTHING):
                raise UserError(f"{name!r} is not a name. The names are {', '.join(self.results)}.")
        return [each for name, each in self.results.items() if {name, EVERYTHING} & set(asked)]

    def is_costly(self, result: Result | Page) -> bool:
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

    def reruns(self) -> list[Run]:
        return [
            replace(run, path=rerun_path(run), source=None)
            for evidence in (self.evidence.values() if self.rerun else [])
            for run in evidence.runs
            if rerun_path(run) in self.rerun
        ]

    def due(self) -> list[Run]:
        """The network runs that will train."""
        targets = set(self.targets())
        runs = (*self.trainable(costly=False), *self.trainable(costly=True), *self.reruns())
        return [run for run in runs if run.path in targets and run.source != "local"]

    def gpus_for(self, runs: list[Run]) -> int:
        """How many GPUs this machine has, if any of the runs needs one; there must be one then."""
        names = dict.fromkeys(run.experiment for run in runs if self.device_for(run) != "cpu")
        if names and not gpu_count():
            raise no_gpu(" and ".join(names))
        return gpu_count() if names else 0

    def local_records(self, result: Result | Page) -> list[Path]:
        """The local records that a result will rest on, once those that are due are computed."""
        return [
            run.path
            for name in result.reads
            for run in self.evidence[name].parts
            if run.source == "local" or name in self.retrained or not self.experiments[name].costly
        ]

    @property
    def config_arguments(self) -> list[str]:
        return ["--config-file", os.path.relpath(self.config_file)] if self.config_file else []

    def training_command(self, name: str) -> str:
        return shlex.join(["robust-sgd", "reproduce", name, "--retrain", *self.config_arguments])

    def targets(self) -> list[Path]:
        return self.rerun or [
            path for each in self.wanted for path in (*each.outputs, *self.local_records(each))
        ]


def own_experiments(file: Path) -> dict[str, Experiment]:
    experiments = read_experiments(file)
    derived = (result.name for result in (*DERIVED, *ILLUSTRATIONS, CLAIMS))
    taken = {*derived, *shipped_experiments(), *pages()}
    if clashes := sorted(taken & set(experiments)):
        raise UserError(f"{file}: {clashes[0]} names one of the paper's results. Rename it.")
    return experiments
