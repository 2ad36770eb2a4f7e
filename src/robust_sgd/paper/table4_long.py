"""Table 4's whole grid on the paper's schedule, with a small network and 10,000 images.

Only orderings and gains are compared with the paper. The claims and their rules were written
before any of these runs started.
"""

import pandas as pd
import scipy

from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.claims import claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, Outcome, fact, gain
from robust_sgd.analysis.frames import by_seed, rows_where
from robust_sgd.analysis.network_tables import (
    Line,
    caveats,
    gain_line,
    our_value,
    reading_notes,
    sheet_of_lines,
    tidy_cells,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.tables import GAIN_NOTE, Table
from robust_sgd.networks.methods import SGD
from robust_sgd.paper.cifar import CLASSES
from robust_sgd.paper.comparisons import STARVED_BELOW
from robust_sgd.paper.printed import OURS, PAPER, printed_table

NAME = "table4-long"
SHORT_RUN = 20
"""The epochs of `table4-small` and `table4-medium`, in which MKL-SGD starves a class."""
NOTES = [
    "Test accuracy in percent. The grid and the controls have seed 0, and the curves seeds 1 to 3.",
    "The column stopped is SGD at its best epoch on held-out labels, and one-pass is MKL-SGD 0.5 "
    "whose BatchNorm sees the whole batch.",
    GAIN_NOTE,
]


def papers_gain(cell: Cell) -> str:
    """The paper's gain over its own SGD, for the cells that it has."""
    if cell.paper is None or cell.variant != "grid" or cell.spec.column == SGD:
        return ""
    return f"{cell.paper - printed_table('table4').rows[cell.spec.eps][0]:+.2f}"


def gain_table(evidence: Evidence) -> Table:
    cells = evidence.cells
    lines: dict[str, Line] = {
        "accuracy": our_value,
        "worst class": lambda cell: "" if cell.rows.empty else f"{cell.rows.worst_class.min():.1f}",
        "gain": gain_line(cells),
        "paper's gain": papers_gain,
    }
    notes = [*NOTES, *reading_notes(cells), *caveats(evidence)]
    return Table(tidy_cells(cells), sheet_of_lines(cells, lines, notes), cells)


def ordered_alike(ours: pd.Series, papers: pd.Series) -> Outcome:
    """For if Kendall's τ is above 0 at 5%, one-sided. Against if τ is not even positive."""
    tau, chance = scipy.stats.kendalltau(ours, papers, alternative="greater")
    if chance <= 0.05:
        return "for"
    return "undecided" if tau > 0 else "against"


@claim(
    "long-ordering",
    PAPER,
    "On the paper's schedule, SGD and the five kept fractions are ordered as in Table 4.",
    NAME,
    partial=True,
)
def ordering(evidence: Evidence) -> Finding:
    """The oracle is left out, since it would lead in any case."""
    printed, cases = printed_table("table4"), []
    for eps, runs in rows_where(evidence.frame, variant="grid").groupby("eps"):
        papers = pd.Series(printed.rows[eps], printed.columns).drop("oracle")
        ours = runs.groupby("name").test_accuracy.mean().reindex(papers.index)
        if ours.notna().all():
            cases.append(Case(f"ε = {eps}", ordered_alike(ours, papers)))
    test = "Our order follows the paper's (Kendall's τ, 5%, one seed)"
    return Finding(cases, test, scale=evidence.cells[0].scale)


@claim(
    "long-recovery",
    OURS,
    "A class that MKL-SGD starves comes back within the paper's 200 epochs.",
    NAME,
    partial=True,
)
def recovery(evidence: Evidence) -> Finding:
    cases = []
    for run in rows_where(evidence.frame, variant="curves", name="0.5").itertuples():
        for label, name in enumerate(CLASSES):
            curve = run.curves[f"class_{label}"]
            if curve[:SHORT_RUN][-1] < STARVED_BELOW:
                cases.append(fact(f"{name}, seed {run.seed}", curve[-1] >= STARVED_BELOW))
    test = f"A class that is below {STARVED_BELOW}% after {SHORT_RUN} epochs ends above that"
    return Finding(cases, test, scale=evidence.cells[0].scale)


def with_curves(evidence: Evidence, name: str, measure: str = "test_accuracy") -> pd.Series:
    return by_seed(rows_where(evidence.frame, variant="curves", name=name), measure)


@claim(
    "long-early-stopping",
    OURS,
    "On the paper's schedule, MKL-SGD beats SGD that is stopped at its best epoch.",
    NAME,
    partial=True,
)
def beats_early_stopping(evidence: Evidence) -> Finding:
    stopped = with_curves(evidence, "sgd", "best_accuracy")
    cases = [gain("ε = 0.2", with_curves(evidence, "0.5"), stopped)]
    test = "Points of keep 0.5 at its last epoch over SGD's best epoch on the test set"
    return Finding(cases, test, scale=evidence.cells[0].scale)


@claim(
    "long-by-label",
    OURS,
    "On the paper's schedule, ranking by label improves MKL-SGD.",
    NAME,
    partial=True,
)
def by_label_pays(evidence: Evidence) -> Finding:
    cases = [gain("ε = 0.2", with_curves(evidence, "by-label"), with_curves(evidence, "0.5"))]
    return Finding(cases, "Points gained at keep 0.5", scale=evidence.cells[0].scale)


RESULTS = [Result(NAME, gain_table, typeset=True, experiments=(NAME,))]
CLAIMS = [ordering, recovery, beats_early_stopping, by_label_pays]
