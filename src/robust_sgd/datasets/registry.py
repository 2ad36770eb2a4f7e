"""The data sets that a config can name."""

from dataclasses import replace
from functools import partial

from robust_sgd.datasets import readers, scaling
from robust_sgd.datasets.cifar import fetch_cifar
from robust_sgd.datasets.dataset import Dataset, Download
from robust_sgd.datasets.digits import unpack_digits
from robust_sgd.datasets.download import fetch_files
from robust_sgd.datasets.own import own_dataset
from robust_sgd.datasets.source import SOURCES
from robust_sgd.own.files import PLACES, without_digest

MNIST = Dataset(
    "MNIST",
    readers.read_mnist,
    readers.MNIST_SHAPE,
    classes=10,
    architecture="convnet",
    costly=True,
    download=Download(SOURCES["mnist"], fetch_files),
    prepare=partial(scaling.standardised_pixels, moments=scaling.MNIST_MOMENTS),
)
DIGITS = replace(
    MNIST,
    label="Digits",
    protocol={"train_size": SOURCES["digits"].train_images},
    costly=False,
    download=Download(SOURCES["digits"], unpack_digits),
)
CIFAR10 = Dataset(
    "CIFAR-10",
    readers.read_cifar,
    readers.CIFAR_SHAPE,
    classes=10,
    architecture="resnet18",
    protocol={"train_size": 50_000, "epochs": 200, "batch_size": 16, "decay_every": 90},
    costly=True,
    download=Download(SOURCES["cifar10"], fetch_cifar),
    prepare=partial(scaling.standardised_pixels, moments=scaling.CIFAR_MOMENTS),
)

DATASETS = {"mnist": MNIST, "digits": DIGITS, "cifar10": CIFAR10}


def dataset_named(name: str) -> Dataset:
    return DATASETS.get(name) or own_dataset(name)


def is_at_hand(name: str) -> bool:
    """An old record may name a user's file that has changed since."""
    return name in DATASETS or name in PLACES


def dataset_label(name: str) -> str:
    return DATASETS[name].label if name in DATASETS else without_digest(name)
