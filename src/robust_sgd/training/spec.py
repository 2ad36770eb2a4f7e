"""The settings that define a network run (its spec), by which the run's record is looked up.

Defaults are the MKL-SGD paper's MNIST protocol. They never change, since ids and records omit
them: a new setting must default to the old behaviour.
"""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from robust_sgd.common.digests import text_digest
from robust_sgd.common.documents import AnyCase, Frozen, Rate, one_of
from robust_sgd.inputs.files import is_own
from robust_sgd.networks.method import Method, overrides
from robust_sgd.training import methods
from robust_sgd.training.architectures import ARCHITECTURES, Blueprint
from robust_sgd.training.datasets import DATASETS, Dataset, dataset_named, is_at_hand
from robust_sgd.training.engines import Model, Optimisation
from robust_sgd.training.noise import canonical_noise

LONGEST_ID = 241
"""The longest id that, with its longest suffix, still fits in a file name of 255 bytes."""


def built_in_or_own(registry: Collection[str], own: str) -> pydantic.AfterValidator:
    def check(name: str) -> str:
        if name not in registry and not is_own(name):
            choices = f"one of {', '.join(registry)}, or " if registry else ""
            raise ValueError(f"{name!r} is not {choices}{own}")
        return name

    return pydantic.AfterValidator(check)


def method_name(value: object) -> str:
    return str(value) if is_own(value) else methods.canonical_name(value)


def sorted_pairs(parameters: Any) -> Any:
    if not isinstance(parameters, dict):
        return parameters
    for name, value in parameters.items():
        if not str(name).isidentifier() or not isinstance(value, Scalar):
            raise ValueError(f"{name}: expected a name with a number, a word, true or false")
    return sorted(parameters.items())


Scalar = bool | int | float | str | None
Parameters = Annotated[
    tuple[tuple[str, Scalar], ...],
    pydantic.BeforeValidator(sorted_pairs),
    pydantic.PlainSerializer(dict),
]
"""A method's keyword arguments: a mapping in files, and pairs here so that a spec is hashable."""
A_NETWORK, A_LOSS = "a function such as mine.py:network", "a function such as mine.py:loss"
MethodName = Annotated[str, pydantic.BeforeValidator(method_name)]
LossName = Annotated[str, AnyCase, built_in_or_own(methods.LOSSES, A_LOSS)]
NetworkName = Annotated[str, AnyCase, built_in_or_own(ARCHITECTURES, A_NETWORK)]
RuleName = Annotated[str, built_in_or_own((), "a function such as mine.py:choose")]


class Settings(Frozen):
    """The training settings that all runs of a grid share, whatever their method, eps and seed."""

    dataset: Annotated[str, AnyCase, built_in_or_own(DATASETS, "a table, an .npz file or a folder")]
    noise: Annotated[str, pydantic.BeforeValidator(canonical_noise)]
    encoder: Annotated[str, built_in_or_own((), "a pretrained model")] | None = None
    """The pretrained model whose frozen embeddings the network gets, named by its revision."""
    train_size: int = Field(5000, gt=0)
    epochs: int = Field(80, gt=0, le=100_000)
    batch_size: int = Field(10, gt=0)
    learning_rate: float = Field(0.05, gt=0)
    decay_factor: float = Field(5.0, ge=1)
    decay_every: int = Field(30, gt=0)
    dropout: Rate = 0.5
    evaluate_every_epoch: bool = False
    decay_power: float = Field(0.0, ge=0, le=1)
    selection: Annotated[str, AnyCase, one_of(methods.SELECTIONS)] = "lowest"
    model: Annotated[Model, AnyCase] = "linear"
    width: int = Field(64, gt=0, le=512)
    architecture: NetworkName | None = None
    """The network's architecture, or None for the data set's default."""
    imbalance: float = Field(1.0, ge=1)
    """How many times larger the first class of the training set is than the last."""
    warmup: int = Field(0, ge=0)
    augment: bool = False
    """Whether training images are flipped and cropped at random."""
    oracle: Annotated[str, AnyCase, one_of(methods.ORACLES)] = "clean_samples"
    momentum: Rate = 0.0
    weight_decay: float = Field(0.0, ge=0)
    schedule: Annotated[Literal["steps", "cosine"], AnyCase] = "steps"
    validation: Rate = 0.0
    """The fraction of the given labels that is held out to choose the epoch that is tested."""
    one_pass: bool = False
    """Whether one forward pass serves both the selection of samples and the gradient step."""
    curves_by_class: bool = False
    save_weights: bool = False

    @pydantic.field_validator("architecture")
    @classmethod
    def omit_the_default(cls, name: str | None, info: pydantic.ValidationInfo) -> str | None:
        data = info.data.get("dataset", ""), info.data.get("encoder")
        return None if is_at_hand(data[0]) and name == dataset_named(*data).architecture else name

    @property
    def data(self) -> Dataset:
        return dataset_named(self.dataset, self.encoder)

    @property
    def architecture_name(self) -> str:
        return self.architecture or self.data.architecture

    @property
    def has_curves(self) -> bool:
        return self.evaluate_every_epoch or self.curves_by_class

    @property
    def knows_true_labels(self) -> bool:
        return self.noise != "given" or self.data.true_labels is not None


class Spec(Settings):
    eps: Rate
    column: MethodName
    seed: int = Field(ge=0)
    loss: LossName | None = None
    select: RuleName | None = None
    parameters: Parameters = ()

    @property
    def own_code(self) -> list[str]:
        """The names of the user's functions and classes that the run uses."""
        names = self.noise, self.architecture, self.column, self.loss, self.select
        return [str(name) for name in names if is_own(name)]

    @property
    def id(self) -> str:
        """The run's name, such as `mnist-directed-eps0.3-keep0.7-seed0`, followed by any settings
        that differ from their defaults."""
        in_the_cell = {"dataset", "noise", "eps", "column", "seed", "parameters"}
        changed = self.model_dump(exclude_defaults=True, exclude=in_the_cell)
        settings = [name if value is True else f"{name}{value}" for name, value in changed.items()]
        settings += (parameter_in_id(*pair) for pair in self.parameters)
        column = f"keep{self.column}" if self.kept_share else self.column
        cell = f"{self.dataset}-{self.noise}-eps{self.eps}-{column}"
        whole = "-".join([cell, f"seed{self.seed}", *settings])
        return whole if len(whole) <= LONGEST_ID else f"{whole[:200]}-{text_digest(whole)}"

    @property
    def kind(self) -> type[Method]:
        """The class of the run's built-in method, or `Method` (plain SGD) for a user's method."""
        return methods.kind_of(self.column, self.selection, self.oracle)

    @property
    def kinds(self) -> list[type[Method]]:
        """The built-in classes that the run uses: `kind`, and any that supplies its `loss`."""
        borrowed = [methods.LOSSES[self.loss]] if self.loss in methods.LOSSES else []
        return [self.kind, *borrowed]

    @property
    def kept_share(self) -> float | None:
        return methods.kept_share_of(self.column)

    @property
    def selects(self) -> bool:
        """Whether the run's built-in method or its `select` decides which samples to leave out.
        This is false for the oracle, which is simply told which labels are wrong."""
        return bool(self.kind.judges or overrides(self.kind, "select") or self.select)

    @property
    def blueprint(self) -> Blueprint:
        data = self.data
        network = self.architecture_name, data.shape, data.classes, self.width, self.dropout
        return Blueprint(*network, self.seed)

    @property
    def optimisation(self) -> Optimisation:
        return Optimisation(self.model, self.momentum, self.weight_decay)


def parameter_in_id(name: str, value: Scalar) -> str:
    """`name=value` for an id, or its hash if the text may be unsafe in a file name."""
    words = f"{name}={value!r}"  # text could hold a slash, or differ only in letter case
    return words if re.fullmatch(r"[a-z0-9_]+=[\w.+-]+", words) else text_digest(words)
