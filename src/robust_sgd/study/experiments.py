"""An experiment is a grid of runs, defined in a config file."""

import re
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from robust_sgd.errors import UserError
from robust_sgd.networks.selection import whole_share
from robust_sgd.study.documents import read_document, validated
from robust_sgd.study.grids import Axis, Entry, Seeds, check_size
from robust_sgd.study.layout import HOME
from robust_sgd.study.reference import sources
from robust_sgd.study.specs import ORACLE, SGD, AnyCase, Column, EngineName, Rate, Settings, Spec

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
EVERYTHING = "all"


class NetworkExperiment(Settings, Entry):
    eps: Axis[Rate]
    columns: Axis[Column]
    seeds: Seeds
    engine: Annotated[EngineName, AnyCase] = "fused"
    device: Annotated[str, AnyCase, Field(pattern=r"^(cpu|cuda(:\d+)?)$")] = "cpu"

    @model_validator(mode="before")
    @classmethod
    def torch_engine_off_the_cpu(cls, entry: Any) -> Any:
        entry = cls.keys_in_any_case(entry)  # type: ignore[operator]
        on_gpu = isinstance(entry, dict) and str(entry.get("device")).lower().startswith("cuda")
        return {"engine": "torch", **entry} if on_gpu else entry

    @model_validator(mode="after")
    def can_be_trained(self) -> Self:
        check_size(len(self.eps) * len(self.columns) * len(self.seeds))
        if self.train_size > (available := sources()[self.dataset].train_images):
            raise ValueError(
                f"train_size: {self.dataset} has {available} training images, not {self.train_size}"
            )
        if self.batch_size > self.train_size:
            raise ValueError(f"batch_size: {self.batch_size} is more than train_size")
        for column in self.columns:
            if column not in (SGD, ORACLE) and not whole_share(self.batch_size, float(column)):
                raise ValueError(f"columns: {column} keeps nothing of a batch of {self.batch_size}")
        if self.engine == "fused" and self.device != "cpu":
            raise ValueError("device: the fused engine runs on the cpu only")
        return self

    @property
    def costly(self) -> bool:
        return self.dataset != "digits"

    def specs(self) -> list[Spec]:
        shared = self.model_dump(include=set(Settings.model_fields))
        return [
            Spec(**shared, eps=eps, column=column, seed=seed)
            for eps, column, seed in product(self.eps, self.columns, self.seeds)
        ]


def read_experiments(*files: Path) -> dict[str, NetworkExperiment]:
    experiments = {}
    for file in files:
        entries = read_document(dict[Any, Any], file)
        if not entries:
            raise UserError(f"{file} defines no experiment")
        for key, entry in entries.items():
            name = str(key).lower()
            if not NAME.fullmatch(name) or name == EVERYTHING:
                raise UserError(
                    f"{file}: {key!r} cannot name an experiment. Use up to 60 letters, digits, "
                    f"- and _, starting with a letter or digit, and not {EVERYTHING!r}."
                )
            if name in experiments:
                raise UserError(f"{file}: {name} is defined twice")
            experiments[name] = validated(NetworkExperiment, entry, f"{file}: {name}")
    return experiments


def shipped_experiments() -> dict[str, NetworkExperiment]:
    return read_experiments(*sorted(HOME.glob("config/*.yaml")))
