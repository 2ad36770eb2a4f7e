"""An experiment is an entry of a config file: one grid of runs, or several variants of one."""

import math
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from robust_sgd.errors import UserError
from robust_sgd.study.convex_grids import ConvexGrid
from robust_sgd.study.grids import MOST_RUNS, check_size, distinct
from robust_sgd.study.layout import HOME
from robust_sgd.study.network_grids import NetworkGrid
from robust_sgd.study.specs import Frozen, Settings
from robust_sgd.study.yaml_files import read_document, validated

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
EVERYTHING = "all"
Text = Annotated[str, Field(coerce_numbers_to_str=True, max_length=500)]
Keys = dict[str, Any]


class Heading(Frozen):
    title: Text = ""
    caption: Text = ""
    variants: dict[Text, Keys] = Field({"": {}}, min_length=1)


class NetworkExperiment(Frozen):
    title: str = ""
    caption: str = ""
    grids: tuple[NetworkGrid, ...]

    @model_validator(mode="after")
    def runs_are_distinct(self) -> Self:
        if len({grid.dataset == "digits" for grid in self.grids}) > 1:
            raise ValueError("dataset: digits is cheap, and cannot share an entry with costly ones")
        if len(self.grids) > 1:
            distinct(spec.id for grid in self.grids for spec in grid.specs())
        return self

    @property
    def costly(self) -> bool:
        return self.grids[0].dataset != "digits"


class ConvexExperiment(Frozen):
    title: str = ""
    caption: str = ""
    grids: tuple[ConvexGrid, ...]
    costly: ClassVar[bool] = False

    @model_validator(mode="after")
    def fits_one_figure(self) -> Self:
        if len({grid.measure for grid in self.grids}) > 1:
            raise ValueError("measure: all variants must have the same one")
        return self


Experiment = NetworkExperiment | ConvexExperiment


def read_experiments(*files: Path) -> dict[str, Experiment]:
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
            try:
                experiments[name] = parse_entry(entry, f"{file}: {name}")
            except ValueError as error:
                raise UserError(f"{file}: {name}: {error}") from error
    return experiments


def shipped_experiments() -> dict[str, Experiment]:
    return read_experiments(*sorted(HOME.glob("config/*.yaml")))


def parse_entry(entry: Any, origin: str) -> Experiment:
    shared = lower_keys(validated(dict[Any, Any], entry, origin))
    own = {key: shared.pop(key) for key in Heading.model_fields if key in shared}
    heading = validated(Heading, {key: own[key] for key in own if own[key] is not None}, origin)
    variants = {label: shared | lower_keys(changes) for label, changes in heading.variants.items()}
    convex = any({"problem", "stepsizes"} & set(keys) for keys in variants.values())
    grid_type: Any = ConvexGrid if convex else NetworkGrid
    grids, runs = [], 0
    for label, variant in variants.items():
        for keys in swept(variant, label):
            grids.append(validated(grid_type, keys, origin + f": variants: {label}" * bool(label)))
            check_size(runs := runs + grids[-1].size)
    whole = heading.model_dump(exclude={"variants"}) | {"grids": grids}
    if convex:
        return validated(ConvexExperiment, whole, origin)
    return validated(NetworkExperiment, whole, origin)


def lower_keys(entry: dict[Any, Any]) -> Keys:
    return dict(zip(distinct(str(key).lower() for key in entry), entry.values(), strict=True))


def swept(keys: Keys, label: str) -> Iterator[Keys]:
    """A network setting given as a list makes a variant for each of its values."""
    axes = {
        key: values
        for key, values in keys.items()
        if key in Settings.model_fields and isinstance(values, list) and values
    }
    check_size(min(MOST_RUNS + 1, math.prod(map(len, axes.values()))))
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        words = [f"{key} {lower_text(value)}" for key, value in point.items()]
        yield keys | point | {"variant": ", ".join(filter(None, [label, *words]))}


def lower_text(value: Any) -> str:
    return f"{value:g}" if type(value) is float else str(value).lower()
