"""The CSV files that list a run's samples."""

import csv
import io
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from robust_sgd.common.digests import code_digest, text_digest
from robust_sgd.common.errors import UserError
from robust_sgd.common.spreadsheets import as_text
from robust_sgd.common.workspace import Workspace
from robust_sgd.datasets.registry import dataset_named
from robust_sgd.experiments.labelling import Labelling
from robust_sgd.experiments.measuring import area_under_the_margin, is_kept, suspicion_of
from robust_sgd.experiments.run_data import data_hash
from robust_sgd.experiments.training import Training
from robust_sgd.networks.methods import SGD
from robust_sgd.records.specs import Spec

DECIDE_THE_LABELS = {"dataset", "noise", "eps", "seed", "train_size", "imbalance"}


def labels_file(workspace: Workspace, spec: Spec) -> Path:
    """All runs with the same data, noise and seed share it.

    Its name ends with a digest of the data and of the code that draws it, so it is never stale.
    """
    drawing = Spec(**spec.model_dump(include=DECIDE_THE_LABELS), column=SGD)
    digest = text_digest(data_hash(spec), labelling_digest())[:8]
    return workspace.labels / f"{drawing.id.replace(f'-{SGD}-seed', '-seed')}-{digest}.csv"


@cache
def labelling_digest() -> str:
    return code_digest(Labelling.__module__)


def read_labels(file: Path, spec: Spec) -> Labelling:
    names = dataset_named(spec.dataset).class_names
    number_of = (
        {as_text(name): number for number, name in enumerate(names)}.__getitem__ if names else int
    )
    try:
        with file.open(encoding="utf-8-sig", newline="") as lines:
            rows, given, true = zip(*list(csv.reader(lines))[1:], strict=True)
        known = np.array(list(map(number_of, true))) if any(true) else None
        return Labelling(np.array(rows, np.int64), np.array(list(map(number_of, given))), known)
    except (KeyError, ValueError) as error:
        raise UserError(f"{file} is damaged. Delete it.") from error


def labels_csv(labelling: Labelling, class_names: Sequence[str] = (), **more: Sequence[Any]) -> str:
    """`row`, `label` and `true_label`, in the run's order. What is not known is left empty."""

    def named(labels: Any) -> list[Any]:
        return [as_text(class_names[each]) if class_names else each for each in labels.tolist()]

    rows, given, true = labelling
    columns: Mapping[str, Sequence[Any]] = {
        "row": rows.tolist(),
        "label": named(given),
        "true_label": [""] * len(rows) if true is None else named(true),
        **more,
    }
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def samples_csv(training: Training, class_names: Sequence[str]) -> str:
    """With what the run found out about each sample. For a held-out one, that is nothing."""
    suspicion, kept = suspicion_of(training), is_kept(training)
    has_kept = suspicion is not None or not kept.all()
    found = {
        "suspicion": suspicion,
        "kept": kept if has_kept else None,
        "margin": area_under_the_margin(training),
    }
    columns = {
        name: [""] * len(training.held_out) + list(map(cell_text, values.tolist()))
        for name, values in found.items()
        if values is not None
    }
    return labels_csv(training.data.labelling, class_names, **columns)


def cell_text(value: float | bool) -> str:
    if isinstance(value, bool):
        return str(value)
    return "" if np.isnan(value) else f"{value:.7g}"
