"""The paper checked against itself, from its printed values alone."""

from robust_sgd.study.claims.judging import PAPER, Finding, claim, tally
from robust_sgd.study.reference import Printed, paper


def table(name: str) -> Printed:
    return paper()[name][0]


def places_of(value: float | None, eps: float) -> str:
    found = [
        f"Table {name[-1]}'s {column} column"
        for name in ("table2", "table3", "table4")
        for column in table(name).columns
        if table(name).value(eps, column) == value
    ]
    return " and ".join(found) or "no other table"


def summary_column(half: int, full: str) -> Finding:
    short = paper()["table1"][half]
    values = {eps: short.value(eps, "0.6") for eps in short.rows}
    matches = {str(eps): value == table(full).value(eps, "0.6") for eps, value in values.items()}
    listed = "; ".join(
        f"{value:.2f} is in {places_of(value, eps)}" for eps, value in values.items()
    )
    return Finding(tally(matches, "").verdict, f"Of the printed entries, {listed}.")


@claim("paper-table1-mnist", PAPER, "Table 1's MNIST column for k = 5/3 is Table 2's for keep 0.6.")
def table1_mnist() -> Finding:
    return summary_column(0, "table2")


@claim(
    "paper-table1-cifar", PAPER, "Table 1's CIFAR-10 column for k = 5/3 is Table 4's for keep 0.6."
)
def table1_cifar() -> Finding:
    return summary_column(1, "table4")


@claim(
    "paper-table2-caption",
    PAPER,
    "Table 2 is for random noise, as its caption says; its header says directed.",
)
def table2_caption() -> Finding:
    directed = table("table1")
    cells = [(eps, column) for eps in directed.rows for column in ("sgd", "oracle")]
    same = sum(directed.value(*cell) == table("table2").value(*cell) for cell in cells)
    return Finding(
        "fails" if same == len(cells) else "not tested",
        f"{same} of its {len(cells)} printed SGD and oracle entries equal those of Table 1, which "
        f"is for directed noise.",
    )


@claim("paper-table4", PAPER, "In Table 4 as printed, MKL-SGD beats SGD.")
def table4() -> Finding:
    printed = table("table4")
    cases = {
        f"ε = {eps}, keep {column}": value > row[0]
        for eps, row in printed.rows.items()
        for column, value in zip(printed.columns[1:-1], row[1:-1], strict=True)
    }
    return tally(cases, "The printed value is above SGD's")


CLAIMS = [table1_mnist, table1_cifar, table2_caption, table4]
