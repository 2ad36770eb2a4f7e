"""What data sets and methods are called in tables and figures."""

DATASETS = {"mnist": "MNIST", "digits": "Digits", "cifar10": "CIFAR-10"}


def column_name(column: str) -> str:
    return {"sgd": "SGD", "oracle": "Oracle"}.get(column, f"MKL-SGD {column}")
