"""A grid of convex trials, as a config file gives it. One job computes it whole."""

import inspect
import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from robust_sgd.common.documents import AnyCase, Frozen, Rate, lower_case, one_of
from robust_sgd.convex.arguments import MOST_LINES, Ball, Box, Constraint, Rule
from robust_sgd.convex.models import MODELS
from robust_sgd.convex.problems import PROBLEMS, Outliers, ProblemKind
from robust_sgd.convex.regions import BUNDLES
from robust_sgd.study.convex_methods import ConvexMethod, selection_named
from robust_sgd.study.grids import Axis, Grid, check_size, lower_keys, points
from robust_sgd.study.real_problems import DIABETES, REAL_REGRESSION, table_named

Positive = Annotated[float, Field(gt=0)]
Measure = Annotated[Literal["distance", "test_error", "path", "objective", "time"], AnyCase]
Iterate = Annotated[Literal["last", "average", "moving_average"], AnyCase]
PROBLEM_AXES = ("noise_variance", "kappa", "eps")
PROBLEM_SIZES = ("samples", "features", "classes")
PROBLEM_SETTINGS = (*PROBLEM_SIZES, "margin", "scaled", "outliers", "nonnegative", "dataset")
PROBLEM_KEYS = (*PROBLEM_AXES, *PROBLEM_SETTINGS)
POINT_KEYS = ("variant", "method", *PROBLEM_AXES, "stepsize")
"""The columns that tell the points of a figure apart."""
METHOD_AXES = ("models", "selections", "starts")
ON_REAL_DATA = {"measure": "test_error", "stepsizes": 1, "steps": 50_000, "seeds": 10}
COLUMNS_ON_REAL_DATA = ("proximal", "proximal huber", "truncated min5", "mklregressor")
MOST_CHECKS = 1_000_000


def valid_selection(name: str) -> str:
    selection_named(name)
    return name


def method_name(value: Any) -> str:
    return ConvexMethod.named(str(value)).name


def decades(value: Any) -> Any:
    """Expand a range such as `{from: 0.1, to: 10, per_decade: 1}` into a list, [0.1, 1, 10]."""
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


class Bounds(Frozen):
    """A constraint, as `{radius: 1}` or `{low: 0, high: 1}`. An omitted bound is infinite."""

    radius: Positive | None = None
    low: float | None = None
    high: float | None = None

    @model_validator(mode="before")
    @classmethod
    def in_any_case(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        no_bounds = [("low", -math.inf), ("high", math.inf)]
        return dict(item for item in lower_keys(entry).items() if item not in no_bounds)

    @model_validator(mode="after")
    def is_one_set(self) -> Self:
        if (self.radius is None) == (self.low is None and self.high is None):
            raise ValueError("expected either a radius, or low, high or both")
        self.as_set()
        return self

    def as_set(self) -> Constraint:
        return Ball(self.radius) if self.radius else Box(**self.model_dump(exclude_none=True))


class ConvexGrid(Grid):
    sweepable = (*PROBLEM_SETTINGS, "loss", "decay", "steps", "accuracy", "lines", "budget")

    problem: Annotated[str, AnyCase, one_of(PROBLEMS)]
    # The problem's settings. An omitted one has the default of its generator in `convex.problems`.
    eps: Axis[Rate] | None = None
    kappa: Axis[Annotated[float, Field(ge=1)]] | None = None
    noise_variance: Axis[Annotated[float, Field(ge=0)]] | None = None
    samples: int | None = Field(None, ge=1, le=100_000)
    features: int | None = Field(None, ge=1, le=1000)
    classes: int | None = Field(None, ge=2, le=100)
    margin: float | None = Field(None, ge=0)
    scaled: bool | None = None
    outliers: Annotated[Outliers | None, AnyCase] = None
    nonnegative: bool | None = None
    dataset: Annotated[str | None, AnyCase] = None
    """The real data of a regression: `diabetes` or a user's file. None means synthetic data."""
    constraint: Bounds | None = None
    loss: Annotated[str | None, AnyCase] = None
    # The methods' settings.
    models: Axis[Annotated[str, AnyCase, one_of(MODELS)]] = ("linear",)
    selections: Axis[Annotated[str, AnyCase, AfterValidator(valid_selection)]] = ("uniform",)
    starts: Axis[Annotated[Literal["random", "least_squares"], AnyCase]] = ("random",)
    columns: Axis[Annotated[str, BeforeValidator(method_name)]] | None = None
    """The methods to run, by name, instead of all combinations of models, selections and starts."""
    lines: int = Field(2, ge=1, le=MOST_LINES)
    stepsizes: Annotated[Axis[Positive], BeforeValidator(decades)]
    over_trace: bool = False
    """Whether step sizes are divided by the expected squared norm of a sample's features."""
    decay: float = Field(0.6, ge=0, le=1)
    steps: int = Field(gt=0, le=10**9)
    budget: Annotated[Literal["steps", "evaluations"], AnyCase] = "steps"
    """The unit of `steps`. With "evaluations", a step that draws k samples counts k times."""
    datasets: int | None = Field(None, gt=0)
    """How many data sets to generate: seed s uses data set s % `datasets`. If this is None, each
    seed has its own data set."""
    # The measurement's settings.
    measure: Measure = "distance"
    iterates: Axis[Iterate] = ("moving_average",)
    relative: bool = False
    accuracy: Positive = 0.05
    check_every: int = Field(1, gt=0)
    timed: bool = False
    """Whether each trial's processor time is recorded."""

    @model_validator(mode="before")
    @classmethod
    def fill_in_what_suits_the_problem(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        if entry.get("dataset"):
            chosen = set(entry) & {*METHOD_AXES, "loss"}
            return ON_REAL_DATA | ({} if chosen else {"columns": COLUMNS_ON_REAL_DATA}) | entry
        kind = PROBLEMS.get(str(lower_case(entry.get("problem"))))
        # The default measure, the distance to the solution, needs that solution to be unique.
        return {"measure": "time"} | entry if kind and not kind.one_solution else entry

    @model_validator(mode="after")
    def problem_exists(self) -> Self:
        if self.dataset not in (None, DIABETES, *(file.name for file in self.files)):
            raise ValueError(f"dataset: expected {DIABETES}, or a .csv or .npz file")
        for key in PROBLEM_KEYS:
            if getattr(self, key) is not None and key not in self.problem_defaults():
                where = " on real data" if self.kind is REAL_REGRESSION else ""
                raise ValueError(f"{key}: the {self.problem} problem has no such setting{where}")
        if self.dataset and self.dataset != DIABETES:
            table_named(self.dataset)  # so that a bad file is found before anything runs
        check_size(self.size)
        for setting in self.settings():
            if self.problem == "least_squares" and setting["samples"] < setting["features"]:
                raise ValueError("samples: least_squares needs at least as many as features")
        return self

    @model_validator(mode="after")
    def methods_suit_the_problem(self) -> Self:
        defaults = {axis: type(self).model_fields[axis].default for axis in METHOD_AXES}
        if self.columns and any(getattr(self, axis) != defaults[axis] for axis in METHOD_AXES):
            raise ValueError("columns: give either these, or models, selections and starts")
        if self.lines != 2 and not any(each.model in BUNDLES for each in self.methods()):
            raise ValueError(f"lines: it is a setting of {' and '.join(BUNDLES)}")
        losses = self.kind.losses
        for method in self.methods():
            if unfit := {self.loss_name, method.loss} - {"", *losses}:
                known = ", ".join(losses)
                raise ValueError(f"loss: {self.problem} takes {known}, not {unfit.pop()!r}")
            if method.start == "least_squares" and not self.kind.one_solution:
                raise ValueError(f"starts: {self.problem} has no least-squares solution")
            if not method.is_estimator:  # this raises if the loss and the model do not go together
                self.rule_of(method).compiled()
            elif "squared" not in losses or self.constraint or not self.measures_the_end:
                raise ValueError(
                    f"columns: {method.label} needs a regression without a constraint, measured by "
                    f"distance or test_error"
                )
        return self

    @model_validator(mode="after")
    def can_be_measured(self) -> Self:
        if self.measure not in self.kind.measures:
            why = "" if self.kind.one_solution else "has many solutions, and "
            raise ValueError(f"measure: {self.problem} {why}takes {', '.join(self.kind.measures)}")
        if self.relative and self.measure == "test_error":
            raise ValueError("relative: it is a setting of distances")
        for key, given in {"budget": self.budget != "steps", "timed": self.timed}.items():
            if given and not self.measures_the_end:
                raise ValueError(f"{key}: it needs the measure distance or test_error")
        if self.measure == "time":
            if not 1 <= self.steps // self.check_every <= MOST_CHECKS:
                raise ValueError(f"check_every: it must give from 1 to {MOST_CHECKS:,} checks")
            noisy = any(each.get("eps") or each.get("noise_variance") for each in self.settings())
            if noisy and self.loss_name not in ("squared", "hinge"):
                raise ValueError(f"measure: time needs the least {self.loss_name} loss: no noise")
        return self

    @property
    def measures_the_end(self) -> bool:
        return self.measure in ("distance", "test_error")

    @property
    def kind(self) -> ProblemKind:
        real = self.dataset and self.problem == "regression"
        return REAL_REGRESSION if real else PROBLEMS[self.problem]

    @property
    def region(self) -> Constraint | None:
        return self.constraint.as_set() if self.constraint else None

    def rule_of(self, method: ConvexMethod) -> Rule:
        lines = self.lines if method.model in BUNDLES else 2
        return Rule(method.loss or self.loss_name, method.model, self.region, lines)

    @property
    def loss_name(self) -> str:
        return self.loss or self.kind.losses[0]

    @property
    def size(self) -> int:
        axes = [getattr(self, axis) or [None] for axis in PROBLEM_AXES]
        methods = [self.columns] if self.columns else [self.models, self.selections, self.starts]
        axes += [*methods, self.stepsizes, self.seeds]
        return math.prod(map(len, axes))

    def spec(self) -> dict[str, Any]:
        """The grid's settings, as its record stores them under `spec`."""
        return self.model_dump(mode="json", exclude_none=True, exclude={"files"})

    def problem_defaults(self) -> dict[str, Any]:
        _, *keywords = inspect.signature(self.kind.generate).parameters.values()
        return {keyword.name: keyword.default for keyword in keywords}

    def settings(self) -> list[dict[str, Any]]:
        """The problem generator's arguments, for each combination of values of `PROBLEM_AXES`."""
        given = self.model_dump(include=set(PROBLEM_KEYS), exclude_none=True)
        axes = {axis: given.pop(axis) for axis in PROBLEM_AXES if axis in given}
        fixed = self.problem_defaults() | given
        return [fixed | point for point in points(axes)]

    def methods(self) -> list[ConvexMethod]:
        if self.columns:
            return [ConvexMethod.named(name) for name in self.columns]
        axes = {"model": self.models, "selection": self.selections, "start": self.starts}
        return [ConvexMethod(**point) for point in points(axes)]
