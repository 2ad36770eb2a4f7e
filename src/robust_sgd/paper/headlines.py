"""The findings that the README and the report open with, the most important first.

They are written from the tracked tables, so that a fresh clone can audit them.
"""

from collections.abc import Callable
from typing import NamedTuple

from robust_sgd.analysis.agreement import count_agreements

Row = dict[str, str]
Rows = Callable[[str], list[Row]]
"""Reads a result's CSV file, by its name."""
Claims = dict[str, Row]
ERRATA = "errata"
REPLICATES = {
    "holds": "replicates",
    "holds with conditions": "partly replicates",
    "mixed": "mostly replicates",
    "fails": "does not replicate",
    "inconclusive": "is inconclusive",
}
BEATS = {
    "holds": "beats",
    "holds with conditions": "sometimes beats",
    "mixed": "sometimes beats, and sometimes loses to,",
    "fails": "shows no gain over",
    "inconclusive": "shows no gain over",
}


class Headline(NamedTuple):
    lead: str
    detail: str
    evidence: str
    """The id of the claim that it rests on, or `ERRATA`."""


def headlines(rows: Rows) -> list[Headline]:
    """Each is left out unless its claims were tested."""
    claims = {row["id"]: row for row in rows("claims") if row["verdict"] != "not tested"}
    found = []
    for write, needs in WRITERS:
        if set(needs) <= set(claims) and (headline := write(claims, rows)):
            found.append(headline)
    return found


def share(claim: Row, outcome: str = "for") -> str:
    total = sum(int(claim[each]) for each in ("for", "against", "undecided"))
    return f"{claim[outcome]} of {total}"


def tally(cells: list[Row]) -> str:
    return count_agreements(cell["verdict"] for cell in cells)


def table2(claims: Claims, rows: Rows) -> Headline:
    detail = f"{tally(rows('table2')).capitalize()}."
    noisiest = {cell["column"]: cell for cell in rows("table2") if cell["eps"] == "0.4"}
    if {"sgd", "0.6"} <= set(noisiest):
        sgd, mkl = (float(noisiest[column]["mean"]) for column in ("sgd", "0.6"))
        detail += f" With 40% wrong labels, MKL-SGD reaches {mkl:.1f}% and SGD {sgd:.1f}%."
    lead = f"Table 2 (MNIST, directed noise) {REPLICATES[claims['mkl-table2']['verdict']]}."
    return Headline(lead, detail, "mkl-table2")


def table3(claims: Claims, rows: Rows) -> Headline:
    lead = f"Table 3 (random noise) {REPLICATES[claims['mkl-table3']['verdict']]} as printed."
    detail = (
        f"{tally(rows('table3')).capitalize()}. If its rates were really 0.1, 0.3, 0.5 and 0.7, "
        f"a reading formed after seeing it: {tally(rows('table3-explained'))}."
    )
    return Headline(lead, detail, "table3-explained")


def auto(claims: Claims, rows: Rows) -> Headline:
    rivals = claims["auto-beats-rivals"]
    beats = BEATS[claims["auto-beats-mkl"]["verdict"]]
    lead = f"Our `auto` needs no kept fraction, and {beats} MKL-SGD."
    detail = f"On MNIST it is ahead of four rival methods in {share(rivals)} comparisons. "
    if rivals["cases_against"]:
        detail += f"It is significantly behind {rivals['cases_against']}."
    else:
        detail += "None of them is significantly ahead of it anywhere."
    if any(cell["outdated"] == "True" for cell in rows("rivals-mnist")):
        detail += " Some of these runs come from earlier definitions of the methods."
    return Headline(lead, detail, "auto-beats-rivals")


def cifar(claims: Claims, rows: Rows) -> Headline:
    cells = {cell["column"]: cell for cell in rows("table4-medium")}
    sgd, mkl = (float(cells[column]["mean"]) for column in ("sgd", "0.5"))
    lead = (
        f"On all of CIFAR-10, at reduced width and length, MKL-SGD reaches {mkl:.1f}% and SGD "
        f"{sgd:.1f}%."
    )
    starvation = claims["cifar-medium-starvation"]
    detail = f"MKL-SGD starves a class in {share(starvation)} runs"
    if claims["cifar-medium"]["verdict"] == "inconclusive":
        detail = f"That gap is within seed noise; {detail}"
    return Headline(lead, f"{detail}.", "cifar-medium")


def regression(claims: Claims, rows: Rows) -> Headline:
    replaced, added = claims["mkl-regression"], claims["mkl-added-outliers"]
    lead = f"On regression with outliers, MKL-SGD beats SGD in {share(replaced)} settings."
    detail = (
        f"If outliers are added to the targets instead of replacing them, it wins in "
        f"{share(added)} and loses in {added['against']}."
    )
    return Headline(lead, detail, "mkl-regression")


def aprox(claims: Claims, rows: Rows) -> Headline:
    untuned, tuned = claims["aprox-step-sizes"], claims["aprox-step-sizes-tuned"]
    lead = f"aProx tolerates far more step sizes than SGD in {share(untuned)} untuned settings."
    detail = (
        f"It tolerates fewer in {untuned['against']}. Among the settings that we chose after "
        f"seeing results, it tolerates far more in {share(tuned)}."
    )
    return Headline(lead, detail, "aprox-step-sizes")


def combined(claims: Claims, rows: Rows) -> Headline:
    lead = (
        f"Only both methods together survive outliers and bad step sizes in "
        f"{share(claims['combined-regression'])} regression settings."
    )
    detail = (
        f"On MNIST at reduced scale, together they beat one alone in "
        f"{share(claims['combined-mnist'])} comparisons."
    )
    return Headline(lead, detail, "combined-regression")


def proofs(claims: Claims, rows: Rows) -> Headline | None:
    statements = [claim for claim in claims.values() if claim["note"]]
    errors = sum(claim["verdict"] == "fails" for claim in statements)
    slips = sum(claim["slip"] == "True" for claim in statements)
    unsaid = sum(claim["verdict"] == "holds with conditions" for claim in statements) - slips
    lead = f"Of {len(statements)} formal statements, {errors} fail even when read charitably."
    detail = (
        f"Each has a counterexample and a repair. Another {slips} are slips that the source itself "
        f"corrects, and {unsaid} need a condition that it leaves unsaid."
    )
    return Headline(lead, detail, ERRATA) if statements else None


WRITERS: list[tuple[Callable[[Claims, Rows], Headline | None], tuple[str, ...]]] = [
    (table2, ("mkl-table2",)),
    (table3, ("mkl-table3", "table3-explained")),
    (auto, ("auto-beats-rivals", "auto-beats-mkl")),
    (cifar, ("cifar-medium", "cifar-medium-starvation")),
    (regression, ("mkl-regression", "mkl-added-outliers")),
    (aprox, ("aprox-step-sizes", "aprox-step-sizes-tuned")),
    (combined, ("combined-regression", "combined-mnist")),
    (proofs, ()),
]
"""Each with the claims that it needs."""
