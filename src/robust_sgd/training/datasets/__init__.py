"""The data sets that a config can name."""

from robust_sgd.inputs.files import PLACES, without_digest
from robust_sgd.training.datasets.built_in import CIFAR10, DIGITS, MNIST
from robust_sgd.training.datasets.dataset import Dataset
from robust_sgd.training.datasets.own import own_dataset

DATASETS = {"mnist": MNIST, "digits": DIGITS, "cifar10": CIFAR10}


def dataset_named(name: str, encoder: str | None = None) -> Dataset:
    if name not in DATASETS:
        return own_dataset(name, encoder)
    return DATASETS[name].encoded_by(encoder) if encoder else DATASETS[name]


def is_at_hand(name: str) -> bool:
    """Whether `name` is a built-in data set or a user's file that a config has registered. Such
    names include a content hash, so this is false for the name that a file had before an edit."""
    return name in DATASETS or name in PLACES


def dataset_label(name: str) -> str:
    return DATASETS[name].label if name in DATASETS else without_digest(name)


def score_name(name: str, noise: str) -> str:
    """What to call the share of a data set's test labels that a network predicts."""
    is_accuracy = noise != "given" or dataset_named(name).has_true_test_labels
    return "Test accuracy" if is_accuracy else "Agreement with the given labels"
