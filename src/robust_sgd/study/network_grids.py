"""A grid of network runs, as a config file gives it."""

from collections.abc import Collection
from functools import cached_property
from itertools import product
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from robust_sgd.common.documents import AnyCase, Frozen, Rate, first_problem, lower_case, one_of
from robust_sgd.inputs.classes import class_number
from robust_sgd.inputs.encoders import IMAGE_ENCODER, encoder_named, registered
from robust_sgd.inputs.files import is_own
from robust_sgd.networks.selection import whole_share
from robust_sgd.study import columns as entries
from robust_sgd.study.columns import Column, ColumnName
from robust_sgd.study.grids import Axis, Grid, Seeds, distinct
from robust_sgd.training.architectures import GROUPS, Architecture, architecture_named, is_image
from robust_sgd.training.datasets import HUMAN_LABELS, dataset_named, is_at_hand
from robust_sgd.training.engines import ENGINES, choose_engine
from robust_sgd.training.noise import is_simulated, mapping_of
from robust_sgd.training.spec import Settings, Spec

Device = Annotated[str, AnyCase, Field(pattern=r"^(cpu|cuda(:\d+)?)$")]


class CurvesFor(Frozen):
    eps: Axis[Rate]
    columns: Axis[ColumnName]

    def places(self) -> set[tuple[float, str]]:
        return set(product(self.eps, self.columns))


class MoreSeeds(Frozen):
    eps: Axis[Rate]
    seeds: Seeds


def by_class_number(noise: dict[Any, Any], names: tuple[str, ...]) -> dict[int, int]:
    """Translate a noise mapping from the class names in the user's file to class indices."""
    try:
        return {class_number(a, names): class_number(b, names) for a, b in noise.items()}
    except ValueError as error:
        raise ValueError(f"noise: {error}") from error


class NetworkGrid(Settings, Grid):
    sweepable: ClassVar[Collection[str]] = Settings.model_fields.keys()

    eps: Axis[Rate]
    columns: Annotated[Axis[Column], BeforeValidator(entries.one_for_each_value)]
    seeds: Seeds = (0, 1, 2, 3, 4)
    tune_seeds: Seeds | None = None
    """The seeds on which the tuned columns are searched, if not on `seeds`."""
    more_seeds: MoreSeeds | None = None
    """The noise rates that use other seeds than `seeds`, and the seeds that they use."""
    curves_for: CurvesFor | None = None
    """The noise rates and columns whose runs are always evaluated on the test set every epoch."""
    engine: Annotated[str, AnyCase, one_of(ENGINES)] | None = None
    """The training engine. By default, each method gets the fastest one that can run it."""
    device: Device = "cpu"

    @model_validator(mode="before")
    @classmethod
    def fill_in_the_protocol(cls, entry: Any) -> Any:
        """Fill in omitted settings with the defaults of the data set and the architecture."""
        if not isinstance(entry, dict):
            return entry
        entry = dict(entry)
        if (tune := entry.pop("tune", None)) is not None and entry.get("columns"):
            entry["columns"] = entries.with_tuning(entry["columns"], tune)
        name, noise = str(lower_case(entry.get("dataset"))), entry.get("noise")
        if not is_at_hand(name):
            return entry
        if dataset_named(name).needs_an_encoder and not entry.get("encoder"):
            entry = entry | {"encoder": registered(encoder_named(IMAGE_ENCODER))}
        dataset, defaults = dataset_named(name, entry.get("encoder")), {}
        network = str(lower_case(entry.get("architecture")) or dataset.architecture)
        if not architecture_named(network).has_dropout:
            defaults["dropout"] = 0
        if not is_simulated(str(lower_case(noise))):
            defaults["eps"] = 0
        if isinstance(noise, dict) and dataset.class_names:
            entry = entry | {"noise": by_class_number(noise, dataset.class_names)}
        return {**dataset.protocol, **defaults, **entry}

    @model_validator(mode="after")
    def labels_suit_the_data(self) -> Self:
        classes, mapping = dataset_named(self.dataset).classes, mapping_of(self.noise)
        if max([*mapping, *mapping.values()], default=0) >= classes:
            raise ValueError(f"noise: the classes of {self.dataset} are 0 to {classes - 1}")
        if self.noise in HUMAN_LABELS and self.dataset != "cifar10":
            raise ValueError(f"noise: {self.noise} labels exist only for cifar10")
        if not is_simulated(self.noise) and any(self.eps):
            raise ValueError(f"eps: with noise: {self.noise} no label is corrupted, so omit it")
        return self

    @model_validator(mode="after")
    def columns_can_be_trained(self) -> Self:
        for column in self.columns:
            try:
                spec = self.spec(self.eps[0], column, seed=0)
            except ValidationError as error:
                raise ValueError(f"columns: {column}: {first_problem(error)}") from None
            for name in filter(is_own, [spec.dataset, *spec.own_code]):
                if name not in (file.name for file in self.files):
                    raise ValueError(f"{name} names what a file held. Give the file's path instead")
            if column.tunes and not spec.validation:
                raise ValueError("tune: it picks by held-out labels, so add validation: 0.1")
            check_network(spec)
            check_sizes(spec)
            check_method(spec, column.name)
            entries.check_parameters(spec)
            self.engine_for(spec)
        return self

    @model_validator(mode="after")
    def cells_are_distinct(self) -> Self:
        distinct(column.name for column in self.columns)
        shown = {each.tunes or each.name: self.labels[each.name] for each in self.columns}
        distinct(shown.values())
        names: dict[Spec, str] = {}
        for column in self.columns:
            first = names.setdefault(self.spec(self.eps[0], column, seed=0), column.name)
            if first != column.name:
                raise ValueError(f"columns: {first} and {column} are the same runs, given twice")
        if self.more_seeds and (absent := set(self.more_seeds.eps) - set(self.eps)):
            raise ValueError(f"more_seeds: the grid has no row at eps {min(absent):g}")
        return self

    @model_validator(mode="after")
    def searches_on_other_seeds(self) -> Self:
        tuned = [column for column in self.columns if column.tunes]
        shown = {seed for at in product(self.eps, tuned) for seed in self.seeds_of(*at)}
        if both := shown.intersection(self.tune_seeds or ()):
            raise ValueError(f"tune_seeds: {min(both)} is one of `seeds` too. List others: [100]")
        return self

    @property
    def is_tuned(self) -> bool:
        return any(column.tunes for column in self.columns)

    def search(self) -> Self:
        """The grid of the tuned columns on `tune_seeds`."""
        columns = (each.model_copy(update={"seeds": None}) for each in self.columns if each.tunes)
        seeds = {"seeds": self.tune_seeds, "tune_seeds": None, "more_seeds": None}
        return self.model_copy(update=seeds | {"columns": tuple(columns)})

    @cached_property
    def labels(self) -> dict[str, str]:
        """The heading of each column, by its name."""
        return {each.name: each.heading(self.spec(self.eps[0], each, 0)) for each in self.columns}

    @property
    def size(self) -> int:
        searched = len(self.tune_seeds or ())
        return sum(len(self.seeds_of(*at)) + searched for at in product(self.eps, self.columns))

    def seeds_of(self, eps: float, column: Column) -> tuple[int, ...]:
        more = self.more_seeds
        return column.seeds or (more.seeds if more and eps in more.eps else self.seeds)

    def places(self) -> set[tuple[float, str]]:
        return set(product(self.eps, (column.name for column in self.columns)))

    def spec(self, eps: float, column: Column, seed: int) -> Spec:
        settings = {key: getattr(self, key) for key in Settings.model_fields}
        if self.curves_for and (eps, column.name) in self.curves_for.places():
            settings["evaluate_every_epoch"] = True
        if not column.takes("warmup"):
            settings["warmup"] = 0
        if not column.takes("oracle"):  # so that the other columns' records serve both oracles
            del settings["oracle"]
        if network := dict(column.settings).get("architecture"):
            settings |= self.carried_over_to(architecture_named(str(lower_case(network))))
        own = column.model_dump(include={"loss", "select"}, exclude_none=True)
        if parameters := column.changed_parameters():
            own["parameters"] = parameters
        settings |= dict(column.settings)
        return Spec(**settings, **own, eps=eps, column=column.method, seed=seed)

    def carried_over_to(self, other: Architecture) -> dict[str, Any]:
        """Return the width and dropout that a column inherits if it overrides the architecture. The
        grid's values are used only where they apply to the column's architecture, `other`."""
        ours, fields = architecture_named(self.architecture_name), Settings.model_fields
        dropout = self.dropout if ours.has_dropout else fields["dropout"].default
        width = self.width if other.has_width else fields["width"].default
        return {"width": width, "dropout": dropout if other.has_dropout else 0}

    def specs_at(self, eps: float, column: Column) -> list[Spec]:
        """The runs of one cell."""
        first = self.spec(eps, column, seed=0)
        return [first.model_copy(update={"seed": seed}) for seed in self.seeds_of(eps, column)]

    def specs(self) -> list[Spec]:
        return [spec for at in product(self.eps, self.columns) for spec in self.specs_at(*at)]

    def engine_for(self, spec: Spec) -> str:
        return choose_engine(spec, self.device, self.engine)


def check_network(spec: Spec) -> None:
    name, shape = spec.architecture_name, spec.data.shape
    architecture = architecture_named(name)
    if spec.augment and not is_image(shape):
        raise ValueError("augment: flips and crops need images")
    if not architecture.fits(shape):
        raise ValueError(f"architecture: {name} cannot take inputs of shape {shape}")
    if spec.dropout and not architecture.has_dropout:
        raise ValueError(f"dropout: {name} has none")
    if spec.width != Settings.model_fields["width"].default and not architecture.has_width:
        raise ValueError(f"width: {name} has none")
    if name == "convnet5-groupnorm" and spec.width % GROUPS:
        raise ValueError(f"width: {name} needs a multiple of {GROUPS}, for its groups of channels")


def check_sizes(spec: Spec) -> None:
    available = spec.data.contents.train_size
    if spec.train_size > available:
        has = f"{spec.dataset} has {available} training samples"
        raise ValueError(f"train_size: {has}, not {spec.train_size}")
    if spec.batch_size > spec.train_size:
        raise ValueError(f"batch_size: {spec.batch_size} is more than train_size")
    if spec.batch_size > spec.train_size - round(spec.validation * spec.train_size):
        raise ValueError(f"validation: {spec.validation:g} leaves less than a batch to train on")


def check_method(spec: Spec, column: str) -> None:
    if spec.kind.told != "nothing" and not spec.knows_true_labels:
        raise ValueError(f"columns: {column} must be told {spec.kind.told}, unknown here")
    if spec.kept_share and not whole_share(spec.batch_size, spec.kept_share):
        raise ValueError(f"columns: {column} keeps nothing of a batch of {spec.batch_size}")
    if spec.warmup >= spec.epochs:
        raise ValueError(f"warmup: {spec.warmup} leaves none of {spec.epochs} epochs to select")
    lacks = {"momentum": spec.model != "linear", "weight_decay": spec.model.startswith("truncated")}
    for key in (key for key in lacks if lacks[key] and getattr(spec, key)):
        raise ValueError(f"{key}: {spec.model} steps have none. Give {column} {key}: 0")
