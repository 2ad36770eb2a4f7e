"""The numbers that the MKL-SGD paper prints, from `data/paper.yaml`, and whether they agree."""

from functools import cache

from robust_sgd.analysis.agreement import Printed, Reference
from robust_sgd.analysis.claims import Case, exactly, observed, outcome_of
from robust_sgd.common.documents import read_document
from robust_sgd.common.files import HOME

PAPER_FILE = HOME / "data/paper.yaml"


@cache
def printed_tables() -> dict[str, list[Printed]]:
    return read_document(dict[str, list[Printed]], PAPER_FILE)


def printed_table(name: str) -> Printed:
    """Return the paper's table of this name. For "table1", return only its MNIST half."""
    return printed_tables()[name][0]


def reference() -> Reference:
    mnist, cifar = printed_table("table2").protocol, printed_table("table4").protocol
    return Reference(
        tables=[printed_table(name) for name in ("table2", "table3", "table4")],
        full_scale={"mnist": mnist, "digits": mnist, "cifar10": cifar},
    )


def summary_column(half: int, name: str) -> list[Case]:
    """Check that the paper's Table 1 repeats the MKL-SGD 0.6 column of its full table `name`.

    `half` picks the part of Table 1: 0 for MNIST, and 1 for CIFAR-10.
    """
    short, full = printed_tables()["table1"][half], printed_table(name)
    gaps = ((short.value(eps, "0.6") or 0) - (full.value(eps, "0.6") or 0) for eps in short.rows)
    return [observed(f"ε = {eps}", not gap, gap) for eps, gap in zip(short.rows, gaps, strict=True)]


def table2_caption() -> list[Case]:
    directed, table2 = printed_table("table1"), printed_table("table2")
    places = [(eps, column) for eps in directed.rows for column in ("sgd", "oracle")]
    same = [directed.value(*place) == table2.value(*place) for place in places]
    return [Case("Table 2", outcome_of(False, all(same)), exactly(sum(same)), seeds=0)]


def table4() -> list[Case]:
    printed = printed_table("table4")
    return [
        observed(f"ε = {eps}, keep {column}", value > sgd, value - sgd)
        for eps, (sgd, *selecting, _) in printed.rows.items()
        for column, value in zip(printed.columns[1:-1], selecting, strict=True)
    ]
