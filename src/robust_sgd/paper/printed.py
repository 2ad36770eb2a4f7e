"""The numbers that the MKL-SGD paper prints, from `data/paper.yaml`."""

from functools import cache

from robust_sgd.analysis.reference import Printed, Reference
from robust_sgd.common.workspace import HOME
from robust_sgd.common.yaml_files import read_document

PAPER, TALK, OURS = "MKL-SGD paper", "aProx talk", "ours"
PAPER_FILE = HOME / "data/paper.yaml"
FULL_TABLES = {"table2": "Table 2", "table3": "Table 3", "table4": "Table 4"}


@cache
def printed_tables() -> dict[str, list[Printed]]:
    return read_document(dict[str, list[Printed]], PAPER_FILE)


def printed_table(name: str) -> Printed:
    """The MNIST half of Table 1."""
    return printed_tables()[name][0]


def reference() -> Reference:
    mnist, cifar = printed_table("table2").protocol, printed_table("table4").protocol
    return Reference(
        tables=[printed_table(name) for name in FULL_TABLES],
        full_scale={"mnist": mnist, "digits": mnist, "cifar10": cifar},
    )
