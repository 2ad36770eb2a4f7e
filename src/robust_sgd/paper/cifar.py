"""MKL-SGD on CIFAR-10: the paper's Table 4, its other reading, and our smaller versions of it.

The claims on `table4-torchvision` and `table4-long` were written before their runs started.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from robust_sgd.analysis import style
from robust_sgd.analysis.agreement import Estimate
from robust_sgd.analysis.claims import Case, exactly, outcome_of
from robust_sgd.analysis.comparisons import STARVED_BELOW, agreement_of, gains
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import rows_where, traced
from robust_sgd.analysis.network_plots import draw_curves, with_notes
from robust_sgd.analysis.network_tables import (
    Line,
    accuracy_table,
    cell_table,
    curve_table,
    gain_line,
    gains_over_the_first,
    missing_note,
    our_value,
    paper_value,
    row_name,
    tidy_cells,
    with_scale,
    worst_class,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, unless_nan
from robust_sgd.paper.printed import printed_table
from robust_sgd.training.methods import ORACLE, SGD

TORCHVISION, LONG = "table4-torchvision", "table4-long"
SMALLER = ("table4-small", "table4-medium")
CLASSES = ("plane", "car", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
LEFT_OPEN = {"architecture", "augment", "oracle"}
"""The settings that the paper does not state, and in which this reading differs from `table4`."""


def as_printed(evidence: Evidence) -> list[Cell]:
    """The cells in the paper's layout, since the config's variants only give the order of training.
    The one oracle stands in every row, and the control that the paper lacks comes last."""
    printed, cells = printed_table("table4"), list[Cell]()
    by_place = {(cell.spec.eps, cell.column.name): cell for cell in evidence.cells}
    oracle = next((cell for cell in evidence.cells if cell.spec.column == ORACLE), None)
    for eps in printed.rows:
        for column in printed.columns:
            if cell := oracle if column == ORACLE else by_place.get((eps, column)):
                settings = printed.settings | cell.spec.model_dump(include=LEFT_OPEN)
                spec = cell.spec.model_copy(update={"eps": eps})
                reading = printed.model_copy(update={"settings": settings})
                cells.append(replace(cell, spec=spec, variant="", printed=reading))
    others = (cell for cell in evidence.cells if cell.column.name not in printed.columns)
    return cells + [replace(cell, variant="", printed=None) for cell in others]


def table_with_gaps(evidence: Evidence) -> Table:
    def gap(cell: Cell) -> str:
        return unless_nan(cell.rows.test_accuracy.mean() - cell.paper, "+.2f") if cell.paper else ""

    cells = as_printed(evidence)
    lines: dict[str, Line] = {"ours": our_value, "paper": paper_value}
    if any(len(cell.rows) for cell in cells):
        lines |= {
            "gap": gap,
            "verdict": lambda cell: cell.agreement if cell.is_judged else "",
            "gain": gain_line(cells),
            "worst class": worst_class,
            "seeds": lambda cell: str(len(cell.rows)),
        }
    return cell_table(evidence, lines, cells)


def levels_match(evidence: Evidence) -> list[Case]:
    return agreement_of(cell for cell in as_printed(evidence) if cell.paper)


def selection_gains(evidence: Evidence) -> list[Case]:
    return gains(rows_where(evidence.frame, eps=0.2).assign(variant=""), ["0.5"], ["sgd"])


def gains_over_sgd(cells: Sequence[Cell]) -> list[Estimate]:
    """Each cell's gain over SGD. The variant "controls" has no SGD run, and uses that of "grid"."""
    rows = [replace(cell, variant="grid") if cell.variant == "controls" else cell for cell in cells]
    return gains_over_the_first(rows)


def papers_gain(cell: Cell) -> float:
    """The paper's accuracy for this cell minus its SGD accuracy, or NaN if it lacks the cell."""
    if cell.paper is None or cell.variant != "grid" or cell.spec.column == SGD:
        return math.nan
    return round(cell.paper - printed_table("table4").rows[cell.spec.eps][0], 2)


def gain_table(evidence: Evidence) -> Table:
    cells = evidence.cells
    columns: dict[str, Line] = {
        "ε": row_name,
        "Method": lambda cell: cell.label,
        "Accuracy": our_value,
        "Worst class": worst_class,
        "Gain": gain_line(cells, gains_over_sgd),
        "The paper's gain": lambda cell: unless_nan(papers_gain(cell), "+.2f"),
    }
    more: Any = {
        "best_epoch": lambda cell: round(cell.rows.best_accuracy.astype(float).mean(), 4),
        "worst_class": lambda cell: cell.worst_class,
        "papers_gain": papers_gain,
    }
    return with_scale(cell_table(evidence, columns, cells, True, gains_over_sgd, **more), evidence)


def draw_gains(table: pd.DataFrame) -> Drawing:
    selecting = table[(table.variant == "grid") & ~table.base.isin([SGD, ORACLE])]
    rates = selecting.groupby("eps")
    figure, [grid] = style.panels(1, len(rates), width=2.8, height=3.2, sharey=True)
    for axes, (eps, cells) in zip(grid, rates, strict=True):
        place = np.arange(len(cells))
        axes.bar(place - 0.2, cells.papers_gain, 0.4, color=style.GREY, label="The paper")
        axes.bar(place + 0.2, cells.gain, 0.4, color=style.BLUE, label="Ours, at reduced scale")
        starved = (cells.worst_class < STARVED_BELOW).to_numpy()
        label = f"Our run ends with a class below {STARVED_BELOW}%"
        axes.plot(place[starved] + 0.2, cells.gain[starved], "x", color=style.RED, label=label)
        axes.axhline(0, color=style.BLACK, linewidth=0.8)
        axes.set_xticks(place, cells.base.where(cells.selection == "lowest", "0.5 by\nlabel"))
        axes.grid(False, axis="x")
        missing = " (ours is not run)" if cells.gain.isna().all() else ""
        axes.set(title=f"ε = {eps:g}{missing}", xlabel="Fraction kept")
        axes.set_xlim(-0.6, len(cells) - 0.4)
    grid[0].set_ylabel("Points of test accuracy over SGD")
    caption = "Ours have one seed. The oracle is in the table."
    return Drawing(figure, with_notes(caption, table))


def ordering(evidence: Evidence) -> list[Case]:
    """Test by Kendall's τ whether we rank the methods as the paper does, ignoring the oracle."""
    printed, cases = printed_table("table4"), []
    for eps, runs in rows_where(evidence.frame, variant="grid").groupby("eps"):
        papers = pd.Series(printed.rows[eps], printed.columns).drop("oracle")
        ours = runs.groupby("name").test_accuracy.mean().reindex(papers.index)
        if ours.notna().all():
            tau, p_value = scipy.stats.kendalltau(ours, papers, alternative="greater")
            outcome, seeds = outcome_of(p_value <= 0.05, not tau > 0), runs.seed.nunique()
            groups = (traced(runs[runs.name.isin(papers.index)], "test_accuracy"),)
            test = "one-sided test of τ"
            cases.append(Case(f"ε = {eps}", outcome, exactly(tau), seeds, test, groups))
    return cases


def tidy_classes(evidence: Evidence) -> pd.DataFrame:
    """A row for each cell, with its runs' seeds and per-class accuracies between semicolons."""
    cells = evidence.cells
    by_class = ["; ".join(" ".join(map(str, run)) for run in c.rows.class_accuracy) for c in cells]
    return tidy_cells(cells).assign(
        class_accuracy=by_class,
        scale=[cell.scale for cell in cells],
        run_seeds=[";".join(map(str, cell.rows.seed)) for cell in cells],
        note=missing_note(evidence, cells),
    )


def table_with_classes(evidence: Evidence) -> Table:
    return accuracy_table(evidence)._replace(tidy=tidy_classes(evidence))


def draw_classes(table: pd.DataFrame) -> Drawing:
    panels = table.groupby("eps")
    figure, [grid] = style.panels(1, len(panels), 6, 1 + 0.2 * table.n.sum() / len(panels))
    for axes, (eps, cells) in zip(grid, panels, strict=True):
        runs: dict[str, list[str]] = {}
        for cell in cells.itertuples():
            pairs = zip(cell.run_seeds.split(";"), cell.class_accuracy.split(";"), strict=True)
            name = f"{cell.method}{' ‡' * cell.outdated}"
            runs |= {f"{name}, seed {seed or 'not run'}": run.split() for seed, run in pairs}
        values = pd.DataFrame.from_dict(runs, "index").reindex(columns=range(len(CLASSES)))
        style.draw_numbers(axes, values.astype(float).set_axis(CLASSES, axis=1), "{:.0f}", (0, 100))
        style.scale_title(axes, f"Test accuracy by class (%), ε = {eps:g}", cells.scale.iloc[0])
        axes.set_xlabel("True class")
    grid[0].set_ylabel("Method and seed")
    return Drawing(figure, with_notes(f"A class below {STARVED_BELOW}% counts as lost.", table))


RESULTS = [
    Result.of(TORCHVISION, table_with_gaps, typeset=True),
    Result.of(LONG, gain_table, draw_gains, typeset=True),
    *(Result.of(name, table_with_classes, draw_classes, typeset=True) for name in SMALLER),
    Result("table4-medium-curves", curve_table, draw_curves, experiments=("table4-medium",)),
]
