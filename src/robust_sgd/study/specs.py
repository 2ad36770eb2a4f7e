"""What a run is. Defaults are the paper's MNIST protocol and never change: ids omit them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from robust_sgd.datasets.corruption import Noise

SGD, ORACLE = "sgd", "oracle"


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def canonical_column(value: Any) -> str:
    """`SGD` and `1.0` are "sgd"; `0.60` and `6e-1` are "0.6"."""
    text = lower_case(str(value))
    if text in (SGD, ORACLE):
        return str(text)
    try:
        keep = float(text)
    except ValueError:
        keep = 0
    if not 0 < keep <= 1:
        raise ValueError(f"{value!r} is not sgd, oracle or a kept fraction in (0, 1]")
    return SGD if keep == 1 else str(keep)


AnyCase = BeforeValidator(lower_case)
Column = Annotated[str, BeforeValidator(canonical_column)]
Rate = Annotated[float, Field(ge=0, lt=1)]
EngineName = Literal["fused", "torch"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Settings(Frozen):
    """What all runs of an experiment share."""

    dataset: Annotated[Literal["mnist", "digits", "cifar10"], AnyCase]
    noise: Annotated[Noise, AnyCase]
    train_size: int = Field(5000, gt=0)
    epochs: int = Field(80, gt=0, le=100_000)
    batch_size: int = Field(10, gt=0)
    learning_rate: float = Field(0.05, gt=0)
    decay_factor: float = Field(5.0, ge=1)
    decay_every: int = Field(30, gt=0)
    dropout: Rate = 0.5
    evaluate_every_epoch: bool = False
    decay_power: float = Field(0.0, ge=0, le=1)
    selection: Annotated[Literal["lowest", "random"], AnyCase] = "lowest"
    model: Annotated[Literal["linear", "truncated"], AnyCase] = "linear"
    width: int = Field(64, gt=0, le=512)


class Corruption(Frozen):
    """The part of a spec that decides the training data."""

    dataset: str
    train_size: int
    noise: Noise
    eps: float
    seed: int

    @property
    def id(self) -> str:
        return f"{self.dataset}-n{self.train_size}-{self.noise}-eps{self.eps}-seed{self.seed}"


class Spec(Settings):
    eps: Rate
    column: Column
    seed: int = Field(ge=0)

    @property
    def id(self) -> str:
        """For example `mnist-directed-eps0.3-keep0.7-seed0`, then any setting off its default."""
        method = self.column if self.column in (SGD, ORACLE) else f"keep{self.column}"
        changed = self.model_dump(
            exclude_defaults=True, exclude={"dataset", "noise", "eps", "column", "seed"}
        )
        settings = [name if value is True else f"{name}{value}" for name, value in changed.items()]
        cell = f"{self.dataset}-{self.noise}-eps{self.eps}-{method}"
        return "-".join([cell, f"seed{self.seed}", *settings])

    @property
    def corruption(self) -> Corruption:
        return Corruption(**self.model_dump(include=set(Corruption.model_fields)))
