"""A grid of convex trials, as a config file gives it. One job computes it whole."""

import inspect
import math
import re
from collections.abc import Callable
from itertools import product
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from robust_sgd.study.grids import Axis, Seeds, check_size
from robust_sgd.study.specs import AnyCase, Frozen, Rate, lower_case

Positive = Annotated[float, Field(gt=0)]
PROBLEM_AXES = ("noise_variance", "kappa", "eps")
PROBLEM_KEYS = (*PROBLEM_AXES, "samples", "features", "classes", "margin", "scaled", "outliers")
PROBLEM_LOSSES = {
    "regression": ("squared", "absolute", "quartic"),
    "least_squares": ("squared", "absolute", "quartic"),
    "classification": ("hinge",),
    "phase_retrieval": ("phase",),
}
MOST_CHECKS = 1_000_000


def rank_and_k(selection: str) -> tuple[int, int]:
    if selection == "uniform":
        return 1, 1
    if match := re.fullmatch(r"(min|median|rank([1-9]\d{0,2})of)([1-9]\d{0,2})", selection):
        k = int(match[3])
        rank = int(match[2] or (1 if match[1] == "min" else (k + 1) // 2))
        if rank <= k:
            return rank, k
    raise ValueError(f"{selection!r} is not uniform, or of the form min2, median3 or rank2of5")


def valid_selection(selection: str) -> str:
    rank_and_k(selection)
    return selection


def decades(value: Any) -> Any:
    """`{from: 0.1, to: 10, per_decade: 1}` is [0.1, 1, 10]."""
    if not isinstance(value, dict):
        return value
    try:
        keys = {str(key).lower(): float(number) for key, number in value.items()}
        low, high, density = keys.pop("from"), keys.pop("to"), keys.pop("per_decade")
        count = 0 if keys or density <= 0 else int(math.log10(high / low) * density + 1e-9) + 1
    except (ArithmeticError, KeyError, TypeError, ValueError):
        count = 0
    if count < 1:
        raise ValueError("expected a list, or positive numbers for from, to and per_decade")
    check_size(count)
    return [float(f"{low * 10 ** (step / density):.6g}") for step in range(count)]


class Method(NamedTuple):
    model: str
    selection: str
    start: str


class ConvexGrid(Frozen):
    variant: str = ""
    problem: Annotated[
        Literal["regression", "least_squares", "classification", "phase_retrieval"], AnyCase
    ]
    # Of the problem. What is left out has the default of its function in `convex.problems`.
    eps: Axis[Rate] | None = None
    kappa: Axis[Annotated[float, Field(ge=1)]] | None = None
    noise_variance: Axis[Annotated[float, Field(ge=0)]] | None = None
    samples: int | None = Field(None, ge=1, le=100_000)
    features: int | None = Field(None, ge=1, le=1000)
    classes: int | None = Field(None, ge=2, le=100)
    margin: float | None = Field(None, ge=0)
    scaled: bool | None = None
    outliers: Annotated[Literal["replaced", "added", "rival"] | None, AnyCase] = None
    loss: Annotated[str | None, AnyCase] = None
    # Of the methods.
    models: Axis[Annotated[str, AnyCase]] = ("linear",)
    selections: Axis[Annotated[str, AnyCase, AfterValidator(valid_selection)]] = ("uniform",)
    starts: Axis[Annotated[Literal["random", "least_squares"], AnyCase]] = ("random",)
    stepsizes: Annotated[Axis[Positive], BeforeValidator(decades)]
    over_trace: bool = False
    """Whether step sizes are divided by the expected ‖a‖²."""
    decay: float = Field(0.6, ge=0, le=1)
    steps: int = Field(gt=0, le=10**9)
    seeds: Seeds
    datasets: int | None = Field(None, gt=0)
    """How many data sets the seeds share. By default each has its own."""
    # Of the measurement.
    measure: Annotated[Literal["distance", "path", "objective", "time"], AnyCase] = "distance"
    iterates: Axis[Annotated[Literal["last", "average", "moving_average"], AnyCase]] = (
        "moving_average",
    )
    relative: bool = False
    accuracy: Positive = 0.05
    check_every: int = Field(1, gt=0)

    @model_validator(mode="before")
    @classmethod
    def time_where_solutions_are_many(cls, entry: Any) -> Any:
        problem = lower_case(entry.get("problem")) if isinstance(entry, dict) else None
        return (
            {"measure": "time"} | entry
            if problem in ("classification", "phase_retrieval")
            else entry
        )

    @model_validator(mode="after")
    def can_be_run(self) -> Self:
        from robust_sgd.convex.loop import compiled_steps
        from robust_sgd.convex.models import MODELS

        for key in PROBLEM_KEYS:
            if getattr(self, key) is not None and key not in self.problem_defaults():
                raise ValueError(f"{key}: the {self.problem} problem has no such setting")
        if self.loss_name not in (losses := PROBLEM_LOSSES[self.problem]):
            raise ValueError(f"loss: {self.problem} takes {', '.join(losses)}, not {self.loss!r}")
        for model in self.models:
            if model not in MODELS:
                raise ValueError(f"models: {model!r} is not one of {', '.join(MODELS)}")
            compiled_steps(self.loss_name, model)  # refuses a pair that makes no sense
        if "squared" not in losses and self.measure in ("distance", "path"):
            raise ValueError(f"measure: {self.problem} has many solutions; use time or objective")
        if "squared" not in losses and "least_squares" in self.starts:
            raise ValueError(f"starts: {self.problem} has no least-squares solution")
        if self.measure == "time" and not 1 <= self.steps // self.check_every <= MOST_CHECKS:
            raise ValueError(f"check_every: it must give from 1 to {MOST_CHECKS:,} checks")
        check_size(self.size)
        for setting in self.settings():
            if self.problem == "least_squares" and setting["samples"] < setting["features"]:
                raise ValueError("samples: least_squares needs at least as many as features")
            noisy = setting.get("eps") or setting.get("noise_variance")
            if noisy and self.measure == "time" and self.loss_name not in ("squared", "hinge"):
                raise ValueError(f"measure: time needs the least {self.loss} loss, so no noise")
        return self

    @property
    def generator(self) -> Callable[..., Any]:
        return resolve_name(f"robust_sgd.convex.problems.{self.problem}")  # type: ignore[no-any-return]

    @property
    def loss_name(self) -> str:
        return self.loss or PROBLEM_LOSSES[self.problem][0]

    @property
    def size(self) -> int:
        axes = [getattr(self, axis) or [None] for axis in PROBLEM_AXES]
        axes += [self.models, self.selections, self.starts, self.stepsizes, self.seeds]
        return math.prod(map(len, axes))

    def problem_defaults(self) -> dict[str, Any]:
        _, *keywords = inspect.signature(self.generator).parameters.values()
        return {keyword.name: keyword.default for keyword in keywords}

    def settings(self) -> list[dict[str, Any]]:
        """The generator's keywords, for each point of the problem's axes."""
        given = self.model_dump(include=set(PROBLEM_KEYS), exclude_none=True)
        axes = {axis: given.pop(axis) for axis in PROBLEM_AXES if axis in given}
        fixed = self.problem_defaults() | given
        return [fixed | dict(zip(axes, point, strict=True)) for point in product(*axes.values())]

    def methods(self) -> list[Method]:
        return [Method(*each) for each in product(self.models, self.selections, self.starts)]
