"""Read the experiments of config files. Each is one grid of runs, or several variants of one.

A variation, which `--set KEY=VALUE` asks for, is kept as a small config file too, so that every
command and job treats it as any other study.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, SkipValidation, StrictBool, model_validator

from robust_sgd.common.digests import text_digest
from robust_sgd.common.documents import Frozen, parse_text, read_document, validated
from robust_sgd.common.files import HOME, write_atomically
from robust_sgd.common.messages import UserError, nearest
from robust_sgd.inputs.files import Roles
from robust_sgd.study.columns import NEEDS, is_set, lists_in
from robust_sgd.study.convex_grids import ConvexGrid
from robust_sgd.study.grids import Grid, check_size, distinct, lower_keys, lower_text, points
from robust_sgd.study.network_grids import NetworkGrid
from robust_sgd.study.references import References
from robust_sgd.training.datasets import dataset_named

ORIGINAL, LONGEST_NAME = "original", 53
DEPEND_ON = {"more_seeds": {"eps", "seeds"}, "curves_for": {"eps", "columns"}}
"""The keys that name rows or columns, and so are dropped when one of these others is changed."""


class Variation(Frozen):
    varies: str
    """The name of the original experiment."""
    of: Path | None
    """The user's config file that defines it, or None for one of the paper's."""
    folder: Path
    """Where the paths in its settings start."""
    set: tuple[str, ...]

    @property
    def label(self) -> str:
        return ", ".join(self.set)

    @property
    def name(self) -> str:
        """A name such as `mkl-fig3--features-50`. A hash tells apart those that lose characters."""
        name = f"{self.varies}--{re.sub(r'[^a-z0-9_]+', '-', self.label.lower()).strip('-')}"
        is_plain = all(re.fullmatch(r"\w+=([a-z0-9_]+|\d+\.\d+)", each) for each in self.set)
        if is_plain and len(name) <= LONGEST_NAME:
            return name
        return f"{name[: LONGEST_NAME - 5]}-{text_digest(self.label)[:4]}"

    def original(self) -> dict[str, Any]:
        files = [self.of] if self.of else sorted(HOME.glob("config/*.yaml"))
        entries = [lower_keys(read_document(dict[Any, dict[Any, Any]], file)) for file in files]
        for found in (each[self.varies] for each in entries if self.varies in each):
            return lower_keys(found)
        near = ", ".join(nearest(self.varies, [name for each in entries for name in each]))
        raise UserError(
            f"--set varies an entry of a config, and {self.varies} is none. "
            f"{f'The nearest are: {near}' if near else 'Name the experiment that it shows'}."
        )

    @staticmethod
    def changed(keys: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        stale = {key for key, others in DEPEND_ON.items() if others & changes.keys()}
        kept = {key: value for key, value in keys.items() if key not in stale}
        if isinstance(tune := kept.get("tune"), dict):  # a value that is set is no longer searched
            kept["tune"] = {k: v for k, v in lower_keys(tune).items() if k not in changes}
        return kept | changes

    def entry(self, with_original: bool) -> dict[str, Any]:
        """A config's entry that has the changed variants, and perhaps the original ones before."""
        entry, changes = self.original(), dict[str, Any]()
        for key, _, text in (each.partition("=") for each in self.set):
            is_a_bare_list = "," in text and text[0] not in "[{'\"" and key != "title"
            value = f"[{text}]" if is_a_bare_list else text
            changes |= parse_text(f"{key}: {value}", "--set")
        if fixed := changes.keys() & {"title", "caption", "variants"}:
            raise UserError(f"--set changes how runs are made, and not {fixed.pop()}")
        title, variants = entry.pop("title", self.varies), entry.pop("variants", {"": {}})
        entry = {key: entry[key] for key in entry if key not in ("caption", "unfinished")}
        originals = {str(name): entry | lower_keys(own) for name, own in variants.items()}
        both = {f"{ORIGINAL}, {name}": keys for name, keys in originals.items() if with_original}
        both |= {f"{self.label}, {n}": self.changed(keys, changes) for n, keys in originals.items()}
        place = "beside the original" if with_original else "too unlike it to share a figure"
        return {
            "title": f"{title}, with {self.label}"[:500],
            "caption": f"A variation of {self.varies}, {place}.",
            "variants": {name.removesuffix(", "): keys for name, keys in both.items()},
        }


def variation_of(name: str, settings: Sequence[str], config_file: Path | None) -> Variation:
    pairs = [[part.strip() for part in each.partition("=")] for each in settings]
    keys = [key.lower().replace("-", "_") for key, _, _ in pairs]
    is_whole = all(map(str.isidentifier, keys)) and all(value for *_, value in pairs)
    if len(set(keys)) < len(keys) or not is_whole:
        raise UserError(f"--set takes KEY=VALUE, with each key once, and not {' '.join(settings)}")
    changes = sorted(f"{key}={value}" for key, (*_, value) in zip(keys, pairs, strict=True))
    file = config_file and config_file.resolve()
    folder = file.parent if file else Path.cwd()
    return Variation(varies=name.lower(), of=file, folder=folder, set=tuple(changes))


def write_config(variation: Variation, folder: Path) -> Path:
    text = json.dumps({variation.name: variation.model_dump(mode="json")}, ensure_ascii=False)
    write_atomically(file := folder / f"{variation.name}.yaml", text + "\n")  # JSON is YAML
    return file


NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
EVERYTHING, SEARCH = "all", "-search"
Text = Annotated[str, Field(coerce_numbers_to_str=True, max_length=500)]
Keys = dict[str, Any]
HEADING_KEYS = ("title", "caption", "unfinished", "variants")


class Heading(Frozen):
    title: Text = ""
    caption: Text = ""
    unfinished: StrictBool = False
    """Whether the experiment is still being trained, so that the last seeds may be unpublished."""
    variants: dict[Text, Keys] = Field({"": {}}, min_length=1, exclude=True)
    variation: Variation | None = None

    def is_original(self, grid: Grid) -> bool:
        """Whether the experiment is a variation, and shows this grid only for comparison."""
        return self.variation is not None and grid.variant.partition(", ")[0] == ORIGINAL


class NetworkExperiment(Heading):
    grids: SkipValidation[tuple[NetworkGrid, ...]]  # or each grid would be checked again

    @model_validator(mode="after")
    def runs_are_distinct(self) -> Self:
        if len(self.grids) > 1 and not self.variation:
            distinct(spec.id for grid in self.grids for spec in grid.specs())
        return self

    @model_validator(mode="after")
    def is_cheap_or_costly(self) -> Self:
        cheap = [grid.dataset for grid in self.grids if not dataset_named(grid.dataset).costly]
        if 0 < len(cheap) < len(self.grids):
            raise ValueError(f"dataset: {cheap[0]} is cheap, so it cannot join costly ones")
        return self

    @model_validator(mode="after")
    def curves_are_of_its_cells(self) -> Self:
        pairs = [(grid.curves_for.places(), grid) for grid in self.grids if grid.curves_for]
        found = {place for asked, grid in pairs for place in asked & grid.places()}
        if absent := {place for asked, _ in pairs for place in asked} - found:
            eps, column = min(absent)
            raise ValueError(f"curves_for: the grid has no cell at eps {eps:g}, column {column}")
        return self

    @model_validator(mode="after")
    def settings_are_used(self) -> Self:
        for key, needed in NEEDS.items():
            columns = [c for grid in self.grids if is_set(dict(grid), key) for c in grid.columns]
            if columns and all(each.ignores(key) for each in columns):
                raise ValueError(f"{key}: no column would use it, since it needs {needed}")
        if any(grid.tune_seeds for grid in self.grids) and not (self.is_tuned or self.variation):
            raise ValueError("tune_seeds: no column would use it, since it needs `tune`")
        return self

    @property
    def is_tuned(self) -> bool:
        return any(grid.is_tuned for grid in self.grids)

    def search(self) -> Self | None:
        """The experiment that picks this one's settings, if it has `tune_seeds`."""
        grids = tuple(grid.search() for grid in self.grids if grid.tune_seeds and grid.is_tuned)
        changes = {"grids": grids, "title": "", "caption": ""}
        return self.model_copy(update=changes) if grids else None

    @property
    def costly(self) -> bool:
        return dataset_named(self.grids[0].dataset).costly


class ConvexExperiment(Heading):
    grids: SkipValidation[tuple[ConvexGrid, ...]]
    costly: ClassVar[bool] = False

    @model_validator(mode="after")
    def fits_one_figure(self) -> Self:
        if len({grid.measures_the_end or grid.measure for grid in self.grids}) > 1:
            raise ValueError("measure: all variants must have the same one")
        distinct(grid.label() for grid in self.grids)
        return self


Experiment = NetworkExperiment | ConvexExperiment


def read_experiments(*files: Path, only: Collection[str] | None = None) -> dict[str, Experiment]:
    """Return the config files' experiments by name. If `only` lists names, parse just those."""
    experiments, seen = {}, set()
    for file in files:
        entries = read_document(dict[Any, Any], file)
        if not entries:
            raise UserError(f"{file} defines no experiment")
        references = References(file.parent)
        for key, entry in entries.items():
            name = str(key).lower()
            if not NAME.fullmatch(name) or name == EVERYTHING:
                raise UserError(
                    f"{file}: {key!r} cannot name an experiment. Use up to 60 letters, digits, "
                    f"- and _, starting with a letter or digit, and not {EVERYTHING!r}."
                )
            if name in seen:
                raise UserError(f"{file}: {name} is defined twice")
            seen.add(name)
            try:
                if only is None or name in only or name + SEARCH in only:
                    experiments[name] = parse_entry(entry, f"{file}: {name}", references)
            except ValueError as error:
                raise UserError(f"{file}: {name}: {error}") from error
    for name, experiment in list(experiments.items()):
        if isinstance(experiment, NetworkExperiment) and experiment.is_tuned:
            if name + SEARCH in seen:
                raise UserError(f"{name}{SEARCH} is the search of {name}. Rename that entry.")
            if search := experiment.search():
                experiments[name + SEARCH] = search
    return experiments


def shipped_experiments(only: Collection[str] | None = None) -> dict[str, Experiment]:
    files = sorted(HOME.glob("config/*.yaml"))
    if only is not None:  # skip the other files: parsing one takes a tenth of a short job's time
        named = re.compile("|".join(re.escape(name.removesuffix(SEARCH)) for name in only), re.I)
        files = [file for file in files if named.search(file.read_text("utf-8", "replace"))]
    return read_experiments(*files, only=only)


def experiment_named(name: str, config_file: Path | None) -> Experiment:
    only = [name]
    found = read_experiments(config_file, only=only) if config_file else shipped_experiments(only)
    if name not in found:
        raise UserError(f"{name!r} is no experiment of {config_file or 'the paper'}.")
    return found[name]


def parse_variation(variation: Variation) -> Experiment:
    origin, references = f"{variation.varies} with {variation.label}", References(variation.folder)
    try:
        alone = parse_entry(variation.entry(with_original=False), origin, references, variation)
    except ValueError as error:
        raise UserError(f"{origin}: {error}") from error
    with suppress(UserError):  # as if one is costly and the other cheap, or their measures differ
        return parse_entry(variation.entry(with_original=True), origin, references, variation)
    return alone


def parse_entry(
    entry: Any,
    origin: str,
    references: References | None = None,
    variation: Variation | None = None,
) -> Experiment:
    if isinstance(entry, dict) and "varies" in entry:
        return parse_variation(validated(Variation, entry, origin))
    references = references or References(Path())
    shared = lower_keys(validated(dict[Any, Any], entry, origin))
    own = {key: shared.pop(key) for key in HEADING_KEYS if key in shared}
    heading = validated(Heading, {key: own[key] for key in own if own[key] is not None}, origin)
    variants = {label: shared | lower_keys(changes) for label, changes in heading.variants.items()}
    convex = any({"problem", "stepsizes"} & set(keys) for keys in variants.values())
    grid_type = ConvexGrid if convex else NetworkGrid
    grids, runs = [], 0
    for label, variant in variants.items():
        place = f"{origin}: variants: {label}" if label and not variation else origin
        for grid in sweep(grid_type, references.resolved(variant) | {"variant": label}, place):
            grids.append(grid)
            runs += grid.size
            check_size(runs)
    whole = heading.model_dump() | {"grids": tuple(grids), "variation": variation}
    kind: type[Experiment] = ConvexExperiment if convex else NetworkExperiment
    return validated(kind, whole, origin)


def sweep(grid_type: type[Grid], keys: Keys, origin: str) -> Iterator[Grid]:
    """A grid for each combination of the settings that are given as lists."""
    axes = {key: values for key, values in lists_in(keys).items() if key in grid_type.sweepable}
    known = {*grid_type.model_fields, *Roles._fields, *["tune"] * (grid_type is NetworkGrid)}
    for unknown in (each for each in keys if each not in known):
        near = nearest(unknown, known - set(Grid.model_fields) | {"seeds"})
        hint = f". The nearest keys are: {', '.join(near)}" if near else ""
        raise UserError(f"{origin}: {unknown}: unknown key{hint}")
    for key in misplaced_booleans(keys):
        raise UserError(f"{origin}: {key}: true or false is no value for it")
    for point in points(axes):
        swept = [(key, lower_text(value)) for key, value in point.items()]
        yield validated(grid_type, keys | point | {"swept": swept}, origin)


FIELDS = NetworkGrid.model_fields | ConvexGrid.model_fields
SWITCHES = {key for key, field in FIELDS.items() if field.annotation in (bool, bool | None)}


def misplaced_booleans(value: Any, key: str = "") -> Iterator[str]:
    """Yield each key that holds true or false but takes neither, and would read it as 1 or 0."""
    if isinstance(value, bool) and key not in {*SWITCHES, "tune", "parameters"}:
        yield key
    for each in value if isinstance(value, list) else ():
        yield from misplaced_booleans(each, key)
    for inner, each in value.items() if isinstance(value, dict) else ():
        yield from misplaced_booleans(each, str(inner).lower() if key in ("", "columns") else key)
