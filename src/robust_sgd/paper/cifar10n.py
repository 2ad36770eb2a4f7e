"""The methods on CIFAR-10N, whose wrong labels come from people.

The claims and their rules were written before any of these runs started. Only the rival
`itlm-long` came later, in place of `itlm`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.claims import claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, gain
from robust_sgd.analysis.frames import by_seed, rows_where
from robust_sgd.analysis.network_plots import range_of, range_words, seed_words
from robust_sgd.analysis.network_tables import (
    caveats,
    missing_note,
    our_value,
    reading_notes,
    tidy_cells,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Sheet, Table
from robust_sgd.paper.printed import OURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAME = "cifar10n"
MEASURES = {  # by column of the per-seed frame: its heading, and its decimals
    "last_accuracy": ("Last epoch", 2),
    "worst_class": ("Worst class", 1),
    "kept_share": ("Kept", 2),
    "auc": ("AUC", 3),
    "precision": ("Precision", 3),
    "recall": ("Recall", 3),
    "margin_auc": ("AUC by margin", 3),
}
NOTES = [
    "Accuracies are in percent on the test set. The picked epoch is the best on 5% of the given "
    "labels, held out; it has ± half its 95% t interval. All values are means over seeds.",
    "Kept is the share of the samples that a run still trains on at its end. MKL-SGD and "
    "co-teaching choose in each batch instead.",
    "AUC, precision and recall are those of finding the wrong labels, for the methods that score "
    "samples. The AUC by margin scores the same run's samples by their area under the margin.",
    "ITLM's short rounds last two epochs, and those of itlm-long six. We added the second after "
    "the first had ended below SGD, and the claims use it.",
    "cleanlab judges five-fold predictions of the same network, which is then trained without the "
    "labels that it flags.",
]
RIVALS = ("gce", "itlm-long", "coteaching", "elr")
CLEAN_MARGIN = 1.0


def means_of(cell: Cell) -> dict[str, float]:
    means = {name: round(float(cell.rows[name].mean()), 4) for name in MEASURES}
    # Where no label is wrong, every precision is 0.
    return means | {"precision": np.nan} if cell.variant == "clean" else means


def human_noise_table(evidence: Evidence) -> Table:
    cells, blocks = evidence.cells, dict[str, list[list[str]]]()
    for cell in cells:
        block, means = blocks.setdefault(cell.variant, []), means_of(cell)
        numbers = [
            "" if np.isnan(means[name]) else f"{means[name]:.{decimals}f}"
            for name, (_, decimals) in MEASURES.items()
        ]
        labels = ["" if block else cell.variant, cell.label]
        block.append([*labels, our_value(cell), *numbers, str(len(cell.rows) or "")])
    header = ["Labels", "Method", "Picked epoch", *(each[0] for each in MEASURES.values()), "Seeds"]
    sheet = Sheet(header, list(blocks.values()), NOTES + reading_notes(cells) + caveats(evidence))
    tidy = tidy_cells(cells).join(pd.DataFrame(map(means_of, cells)))
    return Table(
        tidy.assign(scale=cells[0].scale, note=missing_note(evidence, cells)), sheet, cells
    )


def draw_human_noise(table: pd.DataFrame) -> Drawing:
    rows = table.reset_index()
    figure, [grid] = style.panels(1, 3, 3.9, 5.0, sharey=True)
    accuracy, worst, finding = grid
    reach = [(end - rows["mean"]).abs() for end in range_of(rows)]
    picked = {"fmt": "o", "color": style.BLUE, "capsize": 3, "label": "Picked epoch"}
    accuracy.errorbar(rows["mean"], rows.index, xerr=reach, **picked)
    dots(accuracy, rows.last_accuracy, "Last epoch", style.RED, "x")
    dots(worst, rows.worst_class, "Picked epoch", style.BLUE, "o")
    dots(finding, rows.auc, "AUC by the method's score", style.BLACK, "s")
    dots(finding, rows.margin_auc, "AUC by the margin", style.ORANGE, "+")
    dots(finding, rows.precision, "Precision", style.GREEN, "<")
    dots(finding, rows.recall, "Recall", style.PURPLE, ">")
    names = rows.method.where(rows.n > 0, rows.method + " (not run)")
    is_first = ~rows.variant.duplicated()
    for axes in grid:
        for place in rows.index[is_first][1:]:
            axes.axhline(place - 0.5, color=style.BLACK, linewidth=0.8)
    by_row = finding.get_yaxis_transform()
    for place, labels in rows.variant[is_first].items():
        finding.text(0.02, place, f"{labels} labels", transform=by_row, va="center", weight="bold")
    accuracy.set(xlabel="Test accuracy (%)", ylabel="Method", ylim=(len(rows) - 0.5, -0.5))
    accuracy.set_yticks(rows.index, names)
    worst.set(xlabel="Accuracy in the worst class (%)", xlim=(-3, 100))
    finding.set(xlabel="Finding the wrong labels")
    worst.set_title(rows.scale[0], color=style.RED, size=9)
    bars = f"; bars {range_words(rows)}" if rows.n.max() > 1 else ""
    caption = (
        f"Of the worst labels 40% are wrong, and of the aggregate ones 9%. Means of "
        f"{seed_words(rows.n)}{bars}. Held-out given labels pick the epoch.\n{rows.note[0]}"
    )
    return Drawing(figure, caption)


def dots(axes: Axes, values: pd.Series, label: str, color: str, marker: str) -> None:
    axes.plot(values, values.index, linestyle="", marker=marker, color=color, label=label)


def values(evidence: Evidence, labels: str, name: str, measure: str = "test_accuracy") -> pd.Series:
    return by_seed(rows_where(evidence.frame, variant=labels, name=name), measure)


def gains(evidence: Evidence, name: str, *others: str) -> list[Case]:
    """A case for each set of wrong labels on which both methods have runs."""
    cases = []
    for labels, runs in evidence.frame.groupby("variant", sort=False):
        for other in others:
            if labels != "clean" and {name, other} <= set(runs.name):
                ours, theirs = (values(evidence, labels, each) for each in (name, other))
                rival = rows_where(runs, name=other).method.iloc[0]
                cases.append(gain(f"{rival} ({labels})", ours, theirs))
    return cases


def points_over(evidence: Evidence, name: str, *others: str) -> Finding:
    cases = gains(evidence, name, *others)
    return Finding(cases, "Points gained at the picked epoch", scale=evidence.cells[0].scale)


@claim(
    "human-auto", OURS, "On CIFAR-10N, auto beats SGD that is stopped early.", NAME, partial=True
)
def auto_beats_sgd(evidence: Evidence) -> Finding:
    return points_over(evidence, "auto", "sgd")


@claim("human-rivals", OURS, "On CIFAR-10N, auto beats each rival method.", NAME, partial=True)
def auto_beats_rivals(evidence: Evidence) -> Finding:
    return points_over(evidence, "auto", *RIVALS)


@claim(
    "human-clustering",
    OURS,
    "On CIFAR-10N, auto's clustering gains over the averaged prediction's best guess.",
    NAME,
    partial=True,
)
def clustering_pays(evidence: Evidence) -> Finding:
    return points_over(evidence, "auto", "self")


@claim(
    "human-mkl", OURS, "On CIFAR-10N, MKL-SGD beats SGD that is stopped early.", NAME, partial=True
)
def mkl_beats_sgd(evidence: Evidence) -> Finding:
    return points_over(evidence, "0.6", "sgd")


@claim(
    "human-by-label", OURS, "On CIFAR-10N, ranking by label improves MKL-SGD.", NAME, partial=True
)
def by_label_pays(evidence: Evidence) -> Finding:
    return points_over(evidence, "by-label", "0.6")


@claim(
    "human-detection",
    OURS,
    "On CIFAR-10N's worst labels, auto finds the wrong ones better than SGD's margins do.",
    NAME,
    partial=True,
)
def auto_finds_more(evidence: Evidence) -> Finding:
    ours, theirs = (
        values(evidence, "worst", "auto", "auc"),
        values(evidence, "worst", "sgd", "margin_auc"),
    )
    cases = [gain("worst", 100 * ours, 100 * theirs)]
    return Finding(cases, "Hundredths of AUC gained", scale=evidence.cells[0].scale)


@claim(
    "human-clean",
    OURS,
    f"On clean CIFAR-10, auto is at most {CLEAN_MARGIN:g} point below SGD.",
    NAME,
    partial=True,
)
def harmless_on_clean_labels(evidence: Evidence) -> Finding:
    auto, sgd = (values(evidence, "clean", name) for name in ("auto", "sgd"))
    cases = [gain("clean", auto, sgd - CLEAN_MARGIN)]
    return Finding(cases, "Points above that bound", scale=evidence.cells[0].scale)


RESULTS = [Result(NAME, human_noise_table, draw_human_noise, typeset=True, experiments=(NAME,))]
CLAIMS = [
    auto_beats_sgd,
    auto_beats_rivals,
    clustering_pays,
    mkl_beats_sgd,
    by_label_pays,
    auto_finds_more,
    harmless_on_clean_labels,
]
