"""A column of a table of network runs: a named training method with its own settings."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from itertools import product, starmap
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from robust_sgd.common.documents import Frozen, as_list, lower_case
from robust_sgd.common.messages import nearest
from robust_sgd.inputs.files import OWN_FILES, is_own, without_digest
from robust_sgd.networks.method import Method, Task, overrides
from robust_sgd.study.grids import Seeds, lower_keys, lower_text, points
from robust_sgd.training import methods
from robust_sgd.training.methods import METHODS, SGD, canonical_name, kind_of
from robust_sgd.training.spec import LossName, MethodName, Parameters, RuleName, Settings, Spec

OF_THE_ROW = ("dataset", "noise", "encoder")
OVERRIDABLE = [name for name in Settings.model_fields if name not in OF_THE_ROW]
NOT_PARAMETERS = ("task", "keep")
"""The arguments of a method's constructor that a config cannot set under `parameters`."""
IN_A_LABEL = ("selection", "model", "warmup", "oracle")
"""The settings that `method_label` includes in a method's display name."""
STEP_WORDS = {"adam": "Adam", "truncated_adagrad": "truncated AdaGrad"}
DECIDE_THE_HELD_OUT = ("validation", "train_size", "imbalance", "seeds", "eps", *OF_THE_ROW)
NEEDS = {
    "warmup": "a kept fraction or a selection of your own; auto and self take it in `parameters`",
    "one_pass": "a kept fraction or a selection of your own",
    "selection": "a kept fraction",
    "oracle": "the method oracle",
}
"""For error messages: what a column must have for each of these config keys to take effect."""


def method_label(
    column: str,
    selection: str = "lowest",
    model: str = "linear",
    warmup: int = 0,
    oracle: str = "clean_samples",
    loss: str | None = None,
    select: str | None = None,
) -> str:
    """Return the display name of a method with these settings, for tables and figures."""
    title = column if is_own(column) else kind_of(column, selection, oracle).title
    loss = methods.LOSSES[loss].title.lower() if loss in methods.LOSSES else loss
    parts = title.format(keep=column), select, loss, warmup and f"warm-up {warmup}"
    label = ", ".join(str(part) for part in parts if part)
    return label if model == "linear" else f"{label} ({STEP_WORDS.get(model, model)})"


def label_of(spec: Spec) -> str:
    return method_label(**spec.model_dump(include={"column", "loss", "select", *IN_A_LABEL}))


signature_of: Callable[[Any], inspect.Signature] = cache(inspect.signature)


def defaults_of(kind: type[Method]) -> dict[str, Any]:
    return {name: each.default for name, each in signature_of(kind).parameters.items()}


def is_set(settings: Mapping[str, Any], key: str) -> bool:
    """Whether `settings` has `key`, with a value other than its default."""
    return key in settings and lower_case(settings[key]) != Settings.model_fields[key].default


def canonical_column_name(value: object) -> str:
    with suppress(ValueError):
        return canonical_name(value)
    return str(value).strip().lower()


def is_a_method(name: object) -> bool:
    with suppress(ValueError):
        return bool(canonical_name(name))
    return False


def letters_of(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


SPELLINGS = {letters_of(word): key for key in METHODS for word in (key, METHODS[key].title)}
"""The built-in methods, by their names and headings without capitals, spaces and hyphens."""


def with_named_method(entry: dict[str, Any]) -> dict[str, Any]:
    """Give a column's entry that has no method the one that its name or its label spells."""
    if is_a_method(name := entry.get("name")) and "method" not in entry:
        return {"keep": name} | entry
    if entry.keys() & {"method", "keep", "loss", "select"}:
        return entry
    words = [letters_of(entry.get(key, "")) for key in ("name", "label")]
    if spelt := [SPELLINGS[word] for word in words if word in SPELLINGS]:
        return {"keep": spelt[0]} | entry
    for word in words:
        for near in get_close_matches(word, SPELLINGS, 1, 0.8):
            if near not in word and SPELLINGS[near] != SGD:  # "no early stopping" is no misspelling
                raise ValueError(f"{word}: add method: {SPELLINGS[near]}, or else method: {SGD}")
    return entry


ColumnName = Annotated[
    str, Field(pattern=r"^[^:]+$", max_length=100), BeforeValidator(canonical_column_name)
]


class Column(Frozen):
    """One column of a results table: a training method with its own settings. A config gives either
    a method's name or a mapping such as `{name: warm, keep: 0.5, warmup: 5}`."""

    name: ColumnName
    label: str = Field("", max_length=100, coerce_numbers_to_str=True)
    """The heading in tables and figures, if the config gives one."""
    spelling: str = ""
    """The name as the config writes it, with its capitals and without the values that are tuned."""
    method: MethodName = Field(SGD, alias="keep")
    """A method or a kept fraction. A config gives it under the key `method` or `keep`."""
    loss: LossName | None = None
    select: RuleName | None = None
    parameters: Parameters = ()
    settings: Parameters = ()
    """The settings in which the column overrides the grid."""
    seeds: Seeds | None = None
    """The column's own seeds, or None to use the grid's."""
    tunes: str = ""
    """For one of the settings that `tune` tries, the name of the column that it competes for."""
    tried: Parameters = ()

    @model_validator(mode="before")
    @classmethod
    def from_a_name(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return dict.fromkeys(("name", "keep"), canonical_name(entry))
        entry = lower_keys(entry)
        if "method" in entry and "keep" in entry:
            raise ValueError("method and keep are two spellings of one key, so give only one")
        if "settings" in entry and not isinstance(entry["settings"], tuple):
            raise ValueError("settings: write each setting as a key of the column itself")
        if shared := [key for key in OF_THE_ROW if key in entry]:
            raise ValueError(f"{shared[0]}: all columns of a row share it. Use variants instead")
        if "method" in entry:
            entry["keep"] = entry.pop("method")
        words = (letters_of(entry.get(key)) for key in ("name", "label"))
        if "keep" in entry:
            entry.setdefault("name", without_digest(str(entry["keep"])))
        elif "select" not in entry and any(re.fullmatch(r"mkl(sgd)?\d*", each) for each in words):
            raise ValueError("MKL-SGD needs the fraction that it keeps, as in keep: 0.6")
        settings = {key: entry.pop(key) for key in OVERRIDABLE if key in entry}
        return entry | {"settings": settings} if settings else entry

    @model_validator(mode="after")
    def is_what_it_says(self) -> Self:
        kind, warmup = kind_of(self.method), dict(self.settings).get("warmup")
        if self.select and overrides(kind, "select"):
            raise ValueError(f"select: {self.method} selects already, so name no method")
        if self.loss and overrides(kind, "loss"):
            raise ValueError(f"loss: {self.method} is a loss already, so name no method")
        for key, needed in NEEDS.items():
            if is_set(dict(self.settings), key) and self.ignores(key):
                name = without_digest(self.method)
                raise ValueError(f"{key}: {name} would ignore it, since it needs {needed}")
        is_changed = warmup or self.loss or self.select
        for name in filter(is_a_method, (self.name, self.tunes)):
            if name != self.method or (is_changed and not self.tunes):
                raise ValueError(f"name: {name} is the name of another method")
        return self

    def takes(self, key: str) -> bool:
        """Whether the setting `key`, one of `NEEDS`, applies to this column's method."""
        if key == "oracle":
            return self.method == methods.ORACLE
        may_select = key != "selection" and bool(self.select or is_own(self.method))
        return may_select or bool(methods.kept_share_of(self.method))

    def ignores(self, key: str) -> bool:
        """Whether setting `key`, one of `NEEDS`, would have no effect on this column's method. A
        user's class is taken to use it if its code names the setting or a selection."""
        if not self.takes(key) or self.method not in OWN_FILES:
            return not self.takes(key)
        code = "\n".join(map(ast.unparse, OWN_FILES[self.method].statements.values()))
        calls_hooks = "def objective" not in code or ".objective(" in code
        selects = self.select or re.search(r"\bselect\b", code)
        return not (f".{key}" in code or (calls_hooks and selects))

    def heading(self, spec: Spec) -> str:
        """The column's label, or else its name if its method's own would say too little."""
        if self.tunes:
            has_more = not is_a_method(self.tunes)
            return self.label or (self.spelling if has_more else method_label(self.tunes))
        has_more = bool(self.parameters) or any(key not in IN_A_LABEL for key, _ in self.settings)
        is_custom = self.loss or self.select or is_own(self.method)
        goes_by_its_name = is_custom or (has_more and not is_a_method(self.name))
        return self.label or (self.spelling or self.name if goes_by_its_name else label_of(spec))

    def changed_parameters(self) -> dict[str, Any]:
        """Return the method's parameters, omitting any that equal a built-in method's default.
        Writing out a default in a config then gives the same spec, and so reuses the record."""
        defaults = {} if is_own(self.method) else defaults_of(kind_of(self.method))
        return {name: value for name, value in self.parameters if defaults.get(name, ()) != value}

    def __str__(self) -> str:
        return self.name


def one_for_each_value(entries: Any) -> list[Any]:
    """Expand each column entry with list values into one entry per combination of the values."""
    return [column for entry in as_list(entries) for column in swept(entry)]


def swept(entry: Any) -> list[Any]:
    """Make a column for each combination of the values that are listed or tuned."""
    if not isinstance(entry, dict):
        return [entry]
    entry = with_named_method(lower_keys(entry))
    tune = searched(entry.pop("tune", {}))
    parameters = entry["parameters"] if isinstance(entry.get("parameters"), dict) else {}
    settings = {key: value for key, value in entry.items() if key in OVERRIDABLE}
    kind = entry.get("method", entry.get("keep", SGD))
    name = entry.get("name", without_digest(str(kind)))
    # A tuned key goes to the method if that takes it, as `auto` takes `warmup`.
    declared = defaults_of(kind_of(canonical_name(kind))) if is_a_method(kind) else {}
    of_the_column = {*OVERRIDABLE} - {*declared} | {"keep"}
    columns: list[dict[str, Any]] = []
    axes = lists_in(parameters), lists_in(settings), tune
    for of_method, of_settings, tried in product(*map(points, axes)):
        own = of_settings | {key: tried[key] for key in tried if key in of_the_column}
        tried_parameters = {key: tried[key] for key in tried if key not in of_the_column}
        if given := parameters | of_method | tried_parameters:
            own["parameters"] = given
        listed = with_values(name, of_method | of_settings)
        own |= {"name": with_values(listed, tried)} if of_method or of_settings or tried else {}
        own |= {"tunes": canonical_column_name(listed), "tried": tried} if tune else {}
        if entry.get("label") and (of_method or of_settings):
            own["label"] = with_values(entry["label"], of_method | of_settings)
        columns.append(entry | own | {"spelling": listed.strip()})
    return columns


def with_values(name: object, values: dict[str, Any]) -> str:
    return " ".join([str(name), *starmap(setting_text, values.items())])


def setting_text(key: str, value: object) -> str:
    return f"{key}={without_digest(lower_text(value))}"


def searched(tune: Any) -> dict[str, Any]:
    """Check the value of a key `tune`, and return the values to try by their keys."""
    if not isinstance(tune, dict) or [] in tune.values():
        raise ValueError("tune: expected keys with values to try, as in {learning_rate: [0.1, 1]}")
    for key in lower_keys(tune).keys() & DECIDE_THE_HELD_OUT:
        raise ValueError(f"tune: {key} would change the held-out labels that pick the settings")
    return {key: as_list(values) for key, values in lower_keys(tune).items()}


def with_tuning(columns: Any, tune: Any) -> list[dict[str, Any]]:
    """Add a grid's `tune` to its columns' entries. What a column sets or tunes itself is left."""
    entries, unused = [], searched(tune)
    for column in as_list(columns):
        entry = lower_keys(column) if isinstance(column, dict) else {"keep": canonical_name(column)}
        entry, parameters = with_named_method(entry), entry.get("parameters")
        given = {"keep" if key == "method" else key for key in entry}
        given |= set(parameters) if isinstance(parameters, dict) else set()
        shared = {key: values for key, values in searched(tune).items() if key not in given}
        unused = {key: values for key, values in unused.items() if key not in shared}
        entries.append(entry | {"tune": shared | searched(entry.get("tune", {}))})
    for key in unused:
        raise ValueError(f"tune: every column sets its own {key}. Give `tune` to one that does not")
    return entries


def lists_in(keys: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: values for key, values in keys.items() if isinstance(values, list) and values}


def on_a_dummy_task(spec: Spec) -> Method:
    """Build the spec's built-in method for a dummy training set of one sample, and return it."""
    noise: dict[str, Any] = {"noise_rate": 0, "nominal_rate": 0, "wrong": np.zeros(1, bool)}
    task = Task(np.zeros(1, np.int64), 2, [1.0] * spec.epochs, **noise)
    return spec.kind(task, **dict(spec.parameters))


def check_parameters(spec: Spec) -> None:
    """Raise ValueError if a built-in method, built for a dummy task, rejects its parameters."""
    if is_own(spec.column) or not spec.parameters:
        return
    known = [name for name in defaults_of(spec.kind) if name not in NOT_PARAMETERS]
    if unknown := [name for name, _ in spec.parameters if name not in known]:
        has = f"only {' and '.join(known)}" if known else "none"
        near = nearest(unknown[0], [*known, *OVERRIDABLE])
        hint = f". Is it {near[0]}?" if near else ""
        raise ValueError(f"parameters: {label_of(spec)} has {has}, and no {unknown[0]}{hint}")
    try:
        on_a_dummy_task(spec)
    except (TypeError, ValueError) as error:
        raise ValueError(f"parameters: {label_of(spec)}: {error}") from error
