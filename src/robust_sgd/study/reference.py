"""The tracked facts in `data/`: where the data sets come from, and what the paper prints."""

from functools import cache
from typing import Any

from robust_sgd.datasets.source import Source
from robust_sgd.study.layout import HOME
from robust_sgd.study.specs import Column, Frozen, Settings
from robust_sgd.study.yaml_files import read_document

PAPER_FILE = HOME / "data/paper.yaml"


class Printed(Frozen):
    """The part of one of the paper's tables that concerns one data set."""

    settings: dict[str, Any]
    runs: int
    columns: tuple[Column, ...]
    rows: dict[float, tuple[float, ...]]

    @property
    def dataset(self) -> str:
        return str(self.settings["dataset"])

    @property
    def noise(self) -> str:
        return str(self.settings["noise"])

    def value(self, eps: float, column: str) -> float | None:
        if eps not in self.rows:
            return None
        return dict(zip(self.columns, self.rows[eps], strict=True)).get(column)

    def followed_by(self, ours: Settings) -> bool:
        return all(
            getattr(ours, name) == self.settings.get(name, field.default)
            for name, field in Settings.model_fields.items()
            if name != "evaluate_every_epoch"  # measuring does not change training
        )


@cache
def sources() -> dict[str, Source]:
    return {each.name: each for each in read_document(list[Source], HOME / "data/sources.yaml")}


@cache
def paper() -> dict[str, list[Printed]]:
    return read_document(dict[str, list[Printed]], PAPER_FILE)


def printed_for(settings: Settings) -> Printed | None:
    """The paper's full table for this data set and noise model, if it has one."""
    for name in ("table2", "table3", "table4"):
        [printed] = paper()[name]
        if (printed.dataset, printed.noise) == (settings.dataset, settings.noise):
            return printed
    return None


def reduction(ours: Settings) -> str:
    """The mark of a run that is smaller than the paper's. Empty at full scale."""
    full = Settings(**paper()["table4" if ours.dataset == "cifar10" else "table2"][0].settings)
    sizes = {"train_size": "{:,} training images", "epochs": "{} epochs", "width": "width {}"}
    smaller = [
        f"{words.format(getattr(ours, name))} (paper: {getattr(full, name):,})"
        for name, words in sizes.items()
        if getattr(ours, name) < getattr(full, name)
    ]
    return f"Reduced scale: {', '.join(smaller)}." if smaller else ""
