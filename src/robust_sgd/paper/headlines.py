"""The findings and the limits that the README, the report and the article share.

They are written from the tracked tables, so that a fresh clone can audit them.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from robust_sgd.analysis.agreement import count_agreements
from robust_sgd.common.words import counted
from robust_sgd.paper.quoting import (
    NoSuchRow,
    Row,
    Rows,
    decades_words,
    gain_words,
    one,
    spread_words,
    where,
    with_results,
)

Claims = list[Row]
"""Those that were tested."""
ERRATA = "errata"
REPLICATES = {
    "holds": "replicates",
    "holds with conditions": "partly replicates",
    "mixed": "partly replicates",
    "fails": "does not replicate",
    "inconclusive": "is inconclusive",
}
CHANGE_A_CONCLUSION = ("mkl-lemma3", "mkl-theorem2")
"""Our reading: with their repairs, MKL-SGD is no longer sure to end closer than SGD."""
NOISIEST = "directed 0.4"
HOW_TO_READ = (
    "Gains are in points of test accuracy, paired by seed, with their 95% interval in brackets."
)


class Headline(NamedTuple):
    lead: str
    detail: str
    evidence: str
    """The id of the claim that it rests on, or `ERRATA`."""


def headlines(rows: Rows) -> list[Headline]:
    """Each is left out unless its claims were tested, and its tables have the rows it quotes."""
    claims = [row for row in rows("claims") if row["verdict"] != "not tested"]
    found = []
    for write in WRITERS:
        with suppress(NoSuchRow):
            found.append(write(claims, rows))
    return found


def replicates(claims: Claims, name: str) -> str:
    claim = one(claims, id=name)
    if claim["verdict"] == "mixed" and int(claim["for"]) > count_cases(claim) / 2:
        return "mostly replicates"
    return REPLICATES[claim["verdict"]]


def count_cases(claim: Row) -> int:
    return sum(int(claim[each]) for each in ("for", "against", "undecided"))


def share(claim: Row) -> str:
    return f"{claim['for']} of {count_cases(claim)}"


def tally(cells: list[Row]) -> str:
    return count_agreements(cell["verdict"] for cell in cells)


def cifar(claims: Claims, rows: Rows) -> Headline:
    lead = "Table 4 (CIFAR-10) was not run at the paper's scale."
    if where(claims, id="mkl-table4"):
        lead = f"Table 4 (CIFAR-10) {replicates(claims, 'mkl-table4')}."
    mkl = one(rows("table4-medium"), column="0.5")
    detail = (
        f"With a quarter of the width and a tenth of the epochs, at 20% wrong labels, MKL-SGD "
        f"gains {gain_words(mkl)} over SGD. It all but loses a class in "
        f"{share(one(claims, id='cifar-medium-starvation'))} runs."
    )
    with suppress(NoSuchRow):
        detail += f" {long_schedule(claims, rows)}"
    return Headline(lead, detail, "cifar-medium")


def long_schedule(claims: Claims, rows: Rows) -> str:
    cells = with_results(where(rows("table4-long"), variant="curves"))
    sgd, mkl = (one(cells, base=each, selection="lowest") for each in ("sgd", "0.5"))
    words = (
        f"With all 200 epochs, but a small network and 10,000 images, it gains {gain_words(mkl)} "
        f"and ends at {percent(mkl)}, while SGD's best test epoch has "
        f"{float(sgd['best_epoch']):.1f}%. Over {seeds_of(sgd, mkl)}, "
        f"{share(one(claims, id='long-recovery'))} classes that are lost early come back."
    )
    with suppress(NoSuchRow):
        words += f" Ranking by label ends at {percent(one(cells, selection='by_label'))}."
    with suppress(NoSuchRow):
        words += (
            f" With one seed, our order of the columns clearly follows the paper's at "
            f"{share(one(claims, id='long-ordering'))} noise rates."
        )
    return words


def table2(claims: Claims, rows: Rows) -> Headline:
    lead = f"Table 2 (MNIST, directed noise) {replicates(claims, 'mkl-table2')}."
    detail = f"{tally(rows('table2')).capitalize()}."
    with suppress(NoSuchRow):
        gains = where(rows("effects"), setting=NOISIEST, method="0.6")
        last, stopped, best = (
            one(gains, over=each) for each in ("sgd", "early-stopping", "best-epoch")
        )
        detail += (
            f" At the paper's scale and 40% wrong labels, over {counted(int(last['n']), 'seed')}, "
            f"MKL-SGD gains {gain_words(last)} over SGD left to overfit, {gain_words(stopped)} "
            f"over SGD tuned and stopped on noisy held-out labels, and {gain_words(best)} over "
            f"SGD's best test epoch."
        )
    return Headline(lead, detail, "mkl-table2")


def table3(claims: Claims, rows: Rows) -> Headline:
    lead = f"Table 3 (random noise) {replicates(claims, 'mkl-table3')} as printed."
    detail = f"At the paper's scale, {tally(rows('table3'))}."
    differing = where(rows("table3"), verdict="differs")
    if gaps := [float(cell["mean"]) - float(cell["paper"]) for cell in differing]:
        higher = sum(gap > 0 for gap in gaps)
        detail += (
            f" Ours are higher in {'all' if higher == len(gaps) else f'{higher} of'} {len(gaps)} "
            f"that differ, by {min(gaps):.1f} to {max(gaps):.1f} points."
        )
    detail += " We have a guess at the cause, and no proof."
    with suppress(NoSuchRow):
        tuned = one(rows("effects"), setting="random 0.4", method="0.6", over="tuned-sgd")
        detail += (
            f" At 40% wrong labels, MKL-SGD gains {gain_words(tuned)} over SGD with a tuned "
            f"learning rate."
        )
    return Headline(lead, detail, "mkl-table3")


def regression(claims: Claims, rows: Rows) -> Headline:
    cells = where(rows("mkl-fig3"), eps="0.4", noise_variance="1.0", kappa="1.0")
    sgd, mkl = (one(cells, selection=each) for each in ("uniform", "min2"))
    lead = f"MKL-SGD's gain on regression {replicates(claims, 'mkl-regression')}."
    detail = (
        f"With noise and 40% outliers among 1,000 samples, it ends {spread_words(mkl)} from the "
        f"true weights and SGD {spread_words(sgd)}: medians of {mkl['trials']} seeds, with their "
        f"middle 90%. If outliers are added to the targets and do not replace them, it loses in "
        f"{counted(int(one(claims, id='mkl-added-outliers')['against']), 'setting')}."
    )
    return Headline(lead, detail, "mkl-regression")


def aprox(claims: Claims, rows: Rows) -> Headline:
    claim, cells = one(claims, id="aprox-step-sizes"), rows("aprox-regression-low-noise")
    lead = f"aProx's tolerance of step sizes {replicates(claims, claim['id'])}."
    detail = (
        f"On noisy least squares (1,000 × 40), most of {one(cells)['trials']} trials succeed over "
        f"{decades_words(cells, 'truncated')} decades of step size with the truncated model, and "
        f"over {decades_words(cells, 'linear')} with SGD, on a grid of half decades."
    )
    if claim["cases_against"]:
        detail += f" SGD tolerates more in: {claim['cases_against']}."
    detail += " These are small synthetic problems."
    with suppress(NoSuchRow):
        on_network = replicates(claims, "aprox-networks")
        seeds = counted(int(one(rows("aprox-networks"))["n"]), "seed")
        detail += f" On a small MNIST network, with {seeds}, it {on_network}."
    return Headline(lead, detail, claim["id"])


def auto(claims: Claims, rows: Rows) -> Headline:
    gains = where(rows("effects"), method="auto")

    def over(other: str) -> str:
        return gain_words(one(gains, setting=NOISIEST, over=other))

    def ahead_of(other: str) -> str:
        rivals = where(gains, over=other)
        shown = [f"{row['setting']}, {gain_words(row)}" for row in rivals if is_a_gain(row)]
        return f"{len(shown)} of {len(rivals)} settings: {'; '.join(shown) or 'none'}"

    lead = "Our `auto` needs no kept fraction, but it has close rivals."
    detail = (
        f"On MNIST, every method had the same search for its settings. At 40% directed noise "
        f"`auto` gains {over('early-stopping')} over SGD stopped early, and {over('elr')} over "
        f"ELR, another method for wrong labels. It shows a gain over ELR in {ahead_of('elr')}. "
        f"Over `self`, which is `auto` without its clustering, it shows one in {ahead_of('self')}."
    )
    return Headline(lead, detail, one(claims, id="auto-beats-rivals")["id"])


def human_labels(claims: Claims, rows: Rows) -> Headline:
    cells = with_results(rows("cifar10n"))
    worst, aggregate = (where(cells, variant=each) for each in ("worst", "aggregate"))
    ours, ablated, sgd, mkl = (one(worst, base=each) for each in ("auto", "self", "sgd", "0.6"))
    rivals = (cell for cell in worst if cell["base"] not in ("auto", "oracle"))
    best = max(rivals, key=lambda cell: float(cell["mean"]))
    leader = "our `auto`" if float(ours["mean"]) > float(best["mean"]) else "a rival"
    detail = (
        f"This is CIFAR-10N at reduced scale, with early stopping for all. With 40% wrong labels "
        f"({seeds_of(ours, ablated, sgd, mkl, best)}), {best['method']} reaches "
        f"{percent(best)}, `auto` {percent(ours)}, `self` {percent(ablated)}, SGD {percent(sgd)} "
        f"and MKL-SGD {percent(mkl)}."
    )
    with suppress(NoSuchRow):
        ours, sgd, elr = (one(aggregate, base=each) for each in ("auto", "sgd", "elr"))
        detail += (
            f" With 9% ({seeds_of(ours, sgd, elr)}), ELR reaches {percent(elr)}, SGD "
            f"{percent(sgd)}, and `auto` {percent(ours)}."
        )
    lead = f"On labels that people got wrong, {leader} leads."
    return Headline(lead, detail, one(claims, id="human-rivals")["id"])


def percent(cell: Row) -> str:
    return f"{float(cell['mean']):.1f}%{' ‡' if cell['outdated'] == 'True' else ''}"


def seeds_of(*cells: Row) -> str:
    return counted(min(int(cell["n"]) for cell in cells), "seed")


def is_a_gain(row: Row) -> bool:
    return float(row["gain_low"] or 0) > 0


def proofs(claims: Claims, rows: Rows) -> Headline:
    statements = [claim for claim in claims if claim["note"]]
    serious = [one(claims, id=each, verdict="fails") for each in CHANGE_A_CONCLUSION]
    mended = sum(claim["verdict"] != "holds" for claim in statements) - len(serious)
    lead = (
        f"Of {len(statements)} formal statements, {len(serious)} fail in a way that changes a "
        f"conclusion."
    )
    detail = (
        f"They are the paper's Lemma 3 and Theorem 2: MKL-SGD need not end closer to the truth "
        f"than SGD, since outliers can cancel. Another {mended} need only a constant, a condition "
        f"or a slip mended. The authors have not confirmed our counterexamples."
    )
    return Headline(lead, detail, ERRATA)


WRITERS: list[Callable[[Claims, Rows], Headline]] = [
    cifar,
    table2,
    table3,
    regression,
    aprox,
    auto,
    human_labels,
    proofs,
]
LIMITS = [
    "CIFAR-10 at the paper's scale is fully defined, but takes GPU-days. Our CIFAR-10 runs are "
    "narrower and shorter, and have at most three seeds.",
    "The GPU path is untested: it has never run on a GPU. Downloads are tested against a local "
    "server, and untested against the real mirrors.",
    "The sources leave many settings open. A few of our aProx ones were chosen after seeing "
    "results. They are marked, and `aprox-sensitivity` shows the alternatives.",
    "`auto` was developed on MNIST, CIFAR-10 and CIFAR-10N, with other seeds than those "
    "shown. Its rivals had a search of nine settings on MNIST, and none on CIFAR-10N but a "
    "second length of ITLM's rounds. That favours `auto`.",
    "`cifar10n` is our one experiment with labels that people got wrong.",
    "In `table4-medium` and `cifar10n`, the runs of `auto` and co-teaching, marked ‡, come from "
    "earlier definitions. That `auto` waited eight epochs, and sometimes dropped nothing.",
    "In `table4-long`, the paper's schedule with a small network, the grid has one seed.",
    "That MKL-SGD loses classes on CIFAR-10 may depend on our choice to run the kept samples "
    "through BatchNorm again. The one run of `table4-long` that does not do so ends with no class "
    "lost.",
    "The counterexamples to the proofs are model-derived and checked by code.",
]
