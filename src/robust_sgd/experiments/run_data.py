"""Read a run's data. Simulated noise, CIFAR-10N and a user's file are three sources of labels."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from robust_sgd.common.errors import UserError
from robust_sgd.datasets import human_labels
from robust_sgd.datasets.dataset import Download
from robust_sgd.datasets.download import fetch_files
from robust_sgd.datasets.examples import Examples
from robust_sgd.datasets.registry import DATASETS, dataset_named
from robust_sgd.datasets.source import SOURCES
from robust_sgd.experiments.labelling import Data, Labelling, draw_labelling
from robust_sgd.networks.arrays import Integers
from robust_sgd.records.specs import Settings, Spec

DOWNLOADS = {name: each.download for name, each in DATASETS.items() if each.download}
DOWNLOADS[human_labels.SOURCE] = Download(SOURCES[human_labels.SOURCE], fetch_files)


def downloads_of(settings: Settings) -> list[str]:
    """The names of the downloads that a run reads."""
    has_human_labels = settings.noise in human_labels.OFFSETS
    names = [settings.dataset, human_labels.SOURCE] if has_human_labels else [settings.dataset]
    return [name for name in names if name in DOWNLOADS]


def data_hash(settings: Settings) -> str:
    """The hash of all that a run reads."""
    images = dataset_named(settings.dataset).contents.data_hash
    if settings.noise not in human_labels.OFFSETS:
        return images
    return hashlib.sha256((images + SOURCES[human_labels.SOURCE].data_hash).encode()).hexdigest()


def labelling_of(spec: Spec, labels: Integers, downloads: Path) -> Labelling:
    """`labels` are those of the data set's training part."""
    dataset, given = dataset_named(spec.dataset), labels
    if spec.noise in human_labels.OFFSETS:
        given = human_labels.read_human_labels(downloads / human_labels.SOURCE, spec.noise)
    true = labels if dataset.true_labels is None else dataset.true_labels
    return draw_labelling(spec, given, true if spec.knows_true_labels else None, dataset.classes)


def load_data(spec: Spec, downloads: Path, written: Labelling | None = None) -> Data:
    """`written` is what `corrupt_labels` wrote. Without it, the labels are drawn here."""
    dataset = dataset_named(spec.dataset)
    training, test = dataset.load(downloads / spec.dataset)
    labelling = labelling_of(spec, training.labels, downloads)
    # A record names its labels by its spec alone, so edited ones would forge it.
    pairs: Iterable[Any] = zip(written or labelling, labelling, strict=True)
    if not all(np.array_equal(*pair) for pair in pairs):
        raise UserError(f"The labels in results/labels are not those of {spec.id}. Delete them.")
    labelling = written or labelling
    if spec.method.told == "the true labels" and labelling.true is not None:
        labelling = labelling._replace(given=labelling.true)
    return Data(
        Examples(dataset.prepare(training.inputs[labelling.rows]), labelling.given),
        Examples(dataset.prepare(test.inputs), test.labels),
        labelling,
        dataset.classes,
    )
