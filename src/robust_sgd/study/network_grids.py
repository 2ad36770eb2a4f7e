"""A grid of network runs, as a config file gives it."""

from itertools import product
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from robust_sgd.networks.selection import whole_share
from robust_sgd.study.grids import Axis, Seeds
from robust_sgd.study.reference import paper, sources
from robust_sgd.study.specs import (
    ORACLE,
    SGD,
    AnyCase,
    Column,
    EngineName,
    Frozen,
    Rate,
    Settings,
    Spec,
    lower_case,
)

Device = Annotated[str, AnyCase, Field(pattern=r"^(cpu|cuda(:\d+)?)$")]


class Cells(Frozen):
    eps: Axis[Rate]
    columns: Axis[Column]


class NetworkGrid(Settings, Cells):
    variant: str = ""
    seeds: Seeds
    curves_for: Cells | None = None
    """Cells that are evaluated every epoch, though the others are not."""
    engine: Annotated[EngineName, AnyCase] = "fused"
    device: Device = "cpu"

    @model_validator(mode="before")
    @classmethod
    def defaults_that_suit(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        dataset, device, model = (
            lower_case(entry.get(key)) for key in ("dataset", "device", "model")
        )
        defaults = dict(paper()["table4"][0].settings) if dataset == "cifar10" else {}
        if dataset == "cifar10" or device not in (None, "cpu") or model == "truncated":
            defaults["engine"] = "torch"
        return defaults | entry

    @model_validator(mode="after")
    def can_be_trained(self) -> Self:
        if self.train_size > (available := sources()[self.dataset].train_images):
            raise ValueError(
                f"train_size: {self.dataset} has {available} training images, not {self.train_size}"
            )
        if self.batch_size > self.train_size:
            raise ValueError(f"batch_size: {self.batch_size} is more than train_size")
        for column in self.columns:
            if column not in (SGD, ORACLE) and not whole_share(self.batch_size, float(column)):
                raise ValueError(f"columns: {column} keeps nothing of a batch of {self.batch_size}")
        resnet = self.dataset == "cifar10"
        if self.engine == "fused" and (resnet or self.device != "cpu" or self.model != "linear"):
            raise ValueError("engine: fused runs only the MNIST network's linear steps, on the cpu")
        if resnet and self.dropout:
            raise ValueError("dropout: the CIFAR-10 network has none")
        if not resnet and self.width != Settings.model_fields["width"].default:
            raise ValueError("width: only the CIFAR-10 network has one")
        return self

    @property
    def size(self) -> int:
        return len(self.eps) * len(self.columns) * len(self.seeds)

    def specs(self) -> list[Spec]:
        shared = self.model_dump(include=set(Settings.model_fields))
        curves = self.curves_for
        watched = set(product(curves.eps, curves.columns)) if curves else set()
        return [
            Spec(**shared | changes, eps=eps, column=column, seed=seed)
            for eps, column, seed in product(self.eps, self.columns, self.seeds)
            for changes in [{"evaluate_every_epoch": True} if (eps, column) in watched else {}]
        ]
