"""What data sets and methods are called in tables and figures."""

import re

DATASETS = {"mnist": "MNIST", "digits": "Digits", "cifar10": "CIFAR-10"}


def column_name(column: str) -> str:
    return {"sgd": "SGD", "oracle": "Oracle"}.get(column, f"MKL-SGD {column}")


def model_name(model: str) -> str:
    names = {"linear": "SGD", "bundle_floored": "Floored bundle", "prox_linear": "Prox-linear"}
    return names.get(model, model.capitalize())


def selection_name(selection: str) -> str:
    """For example "lowest of 2", "median of 3" or "rank 2 of 5"."""
    words = re.findall(
        r"\d+|[a-z]+", selection.replace("min", "lowest of").replace("median", "median of")
    )
    return " ".join(words)
