"""Jobs that get the data and corrupt the labels."""

from pathlib import Path

from robust_sgd.datasets.corruption import corrupt
from robust_sgd.datasets.readers import read_labels
from robust_sgd.study import layout
from robust_sgd.study.reference import sources
from robust_sgd.study.specs import Corruption


def download_file(dataset: str, file: str) -> None:
    from robust_sgd.datasets.download import fetch

    fetch(sources()[dataset], file, layout.DOWNLOADS / dataset)


def download_cifar() -> None:
    from robust_sgd.datasets.cifar import fetch_cifar

    fetch_cifar(sources()["cifar10"], layout.DOWNLOADS / "cifar10")


def unpack_digits() -> None:
    from robust_sgd.datasets import digits

    digits.unpack_digits(sources()["digits"], layout.DOWNLOADS / "digits")


def corrupt_labels(corruption: Corruption, output: Path) -> None:
    dataset = corruption.dataset
    labels = read_labels(sources()[dataset], layout.DOWNLOADS / dataset, "train")
    noisy = corrupt(
        labels, corruption.train_size, corruption.noise, corruption.eps, corruption.seed
    )
    noisy.save(output)


def get_dataset(dataset: str) -> None:
    """All that the rules do for one data set, unless its files are there."""
    files = sources()[dataset].files
    missing = [file for file in files if not (layout.DOWNLOADS / dataset / file).exists()]
    if dataset == "mnist":
        for file in missing:
            download_file(dataset, file)
    elif missing:
        {"cifar10": download_cifar, "digits": unpack_digits}[dataset]()
