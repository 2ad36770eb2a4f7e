"""Our selection `auto`, against MKL-SGD and other people's methods for wrong labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.cells import Cell
from robust_sgd.analysis.claims import claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Case, Finding, equivalent, fact, gain
from robust_sgd.analysis.frames import by_seed, rows_where, runs_where
from robust_sgd.analysis.network_tables import (
    arranged,
    caveats,
    our_value,
    reading_notes,
    tidy_cells,
)
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Sheet, Table
from robust_sgd.paper.comparisons import accuracy, options_by_seed
from robust_sgd.paper.printed import OURS
from robust_sgd.training.methods import SGD

AUTO = "auto"
RIVALS = ("tuned-sgd", "early-stopping", "gce", "itlm", "coteaching", "elr")
LEAST_CLASS_ACCURACY = 50
NOTES = [
    "Accuracy is in percent on the test set: the mean over seeds ± half its 95% t interval.",
    "Each method has the settings that rivals-search picked for it. SGD, the warm-up and the "
    "oracle are references, with the paper's settings.",
    "by-label is MKL-SGD that ranks each loss among those of its own label.",
    "The worst class is the lowest accuracy of any class in any seed.",
    "Time is processor time, over SGD's on the same kind of processor, as medians over runs. The "
    "machines had other load: SGD's own column shows how much that matters.",
]
PANELS = {  # by column: its title, its format, and the values that get the two ends of the colours
    "mean": ("Test accuracy (%)", "{:.1f}", (70, 99)),
    "worst_class": ("Worst class in any seed (%)", "{:.0f}", (0, 100)),
}


def time_over_sgd(runs: pd.DataFrame) -> pd.Series:
    """For each run. SGD takes as long under any noise, so all its runs on a processor count."""
    seconds = runs.cpu_seconds.fillna(runs.seconds).astype(float)
    sgd = seconds[runs.column == SGD].groupby(runs.processor).median()
    return seconds / runs.processor.map(sgd).astype(float)


def rivals_table(evidence: Evidence) -> Table:
    cells, times = evidence.cells, time_over_sgd(evidence.frame)

    def worst_class(cell: Cell) -> float:
        return float(cell.rows.worst_class.min())

    def time(cell: Cell) -> float:
        return round(float(times[cell.rows.index].median()), 2)

    def texts(cell: Cell | None) -> list[str]:
        if not cell or cell.rows.empty:
            return ["not run" if cell else "", "", ""]
        ratio = "" if np.isnan(time(cell)) else f"{time(cell):.1f}"
        return [our_value(cell), f"{worst_class(cell):.1f}", ratio]

    told = {cell.label: cell.spec.kind.told for cell in cells}
    header, rows = arranged(cells)
    blocks = [[["", "is told", *(told[label] for label in header)]]]
    for name, row in rows.items():
        labels = [name, "accuracy"], ["", "worst class"], ["", "time"]
        lines = zip(*map(texts, row), strict=True)
        blocks.append([[*label, *line] for label, line in zip(labels, lines, strict=True)])
    sheet = Sheet(["ε", "", *header], blocks, NOTES + reading_notes(cells) + caveats(evidence))
    tidy = tidy_cells(cells).assign(
        worst_class=list(map(worst_class, cells)),
        time_over_sgd=list(map(time, cells)),
        told=[cell.spec.kind.told for cell in cells],
    )
    return Table(tidy, sheet, cells)


def setting_name(variant: str, eps: float) -> str:
    return f"{variant} {eps:g}" if eps else variant


def draw_rivals(table: pd.DataFrame) -> Drawing:
    table = table.assign(
        setting=list(map(setting_name, table.variant, table.eps)),
        method=table.method.where(table.told != "the noise rate", table.method + " (told ε)"),
    )
    table.method += np.where(table.outdated.groupby(table.method).transform("any"), " ‡", "")
    outdated = " ‡ comes from an earlier definition." if table.outdated.any() else ""
    order = {"index": table.method.unique(), "columns": table.setting.unique()}
    shape = {"sharey": True, "width_ratios": [2, 2, 1]}
    figure, [[*grid, time]] = style.panels(1, len(PANELS) + 1, 3.9, 4.4, **shape)
    for axes, (column, (title, number, ends)) in zip(grid, PANELS.items(), strict=True):
        values = table.pivot(index="method", columns="setting", values=column).reindex(**order)
        style.draw_numbers(axes, values, number, ends)
        axes.set(title=title, xlabel="Noise, and its rate ε")
    times = table.groupby("method", sort=False).time_over_sgd.median()
    time.bar_label(time.barh(range(len(times)), times, color=style.GREY), fmt="{:.1f}", padding=2)
    time.set(title="Processor time", xlabel="Over SGD's", xlim=(0, 1.2 * np.fmax(1, times.max())))
    time.grid(False)
    grid[0].set(ylabel="Method", ylim=(len(times) - 0.5, -0.5))
    return Drawing(
        figure,
        f"Darker is better. Accuracy is the mean of {table.n.max()} paired seeds; the table has "
        f"its intervals. The oracle trains on the right labels only.{outdated}",
    )


def settings_of(evidence: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    for (variant, eps), runs in evidence.frame.groupby(["variant", "eps"], sort=False):
        yield setting_name(variant, eps), runs


def gains_over(evidence: Evidence, name: str, others: tuple[str, ...]) -> list[Case]:
    """A case for each setting and each of the other columns."""
    cases = []
    for setting, runs in settings_of(evidence):
        ours = by_seed(rows_where(runs, name=name), "test_accuracy")
        for other in others:
            theirs = rows_where(runs, name=other)
            label = f"{theirs.method.iloc[0]} ({setting})" if len(others) > 1 else setting
            cases.append(gain(label, ours, by_seed(theirs, "test_accuracy")))
    return cases


@claim("auto-beats-rivals", OURS, "Auto beats each rival method.", "rivals-mnist")
def auto_beats_rivals(evidence: Evidence) -> Finding:
    return Finding(gains_over(evidence, AUTO, RIVALS), "It is ahead (paired 95% interval)")


@claim("auto-beats-mkl", OURS, "Auto beats MKL-SGD at the paper's 0.6.", "rivals-mnist")
def auto_beats_mkl(evidence: Evidence) -> Finding:
    return Finding(gains_over(evidence, AUTO, ("0.6",)), "Points gained")


@claim("auto-clustering", OURS, "Auto's clustering gains over Self.", "rivals-mnist")
def clustering_pays(evidence: Evidence) -> Finding:
    return Finding(gains_over(evidence, AUTO, ("self",)), "Points gained")


@claim(
    "mkl-beats-rivals", OURS, "MKL-SGD at the paper's 0.6 beats each rival method.", "rivals-mnist"
)
def mkl_beats_rivals(evidence: Evidence) -> Finding:
    return Finding(gains_over(evidence, "0.6", RIVALS), "It is ahead (paired 95% interval)")


@claim("mkl-warmup", OURS, "A warm-up improves MKL-SGD.", "rivals-mnist")
def warmup(evidence: Evidence) -> Finding:
    return Finding(gains_over(evidence, "warm", ("0.6",)), "Points gained at keep 0.6")


@claim(
    "auto-clean-labels", OURS, "On clean labels, auto is within 0.3 points of SGD.", "rivals-mnist"
)
def clean_labels(evidence: Evidence) -> Finding:
    auto, sgd = (accuracy(evidence, eps=0, name=name) for name in (AUTO, SGD))
    remark = "The gap must be shown to lie within that (two one-sided tests, 5%)."
    return Finding([equivalent("no noise", auto, sgd, margin=0.3)], "Points over SGD", remark)


@claim(
    "auto-beats-best-fraction",
    OURS,
    "In Tables 2 and 3, auto beats the best kept fraction of each row, picked in hindsight.",
    "auto-mnist",
    "table2",
    "table3",
)
def beats_best_fraction(auto: Evidence, *tables: Evidence) -> Finding:
    cases = []
    selecting = pd.concat(table.frame[table.frame.selects] for table in tables)
    for (noise, eps), runs in selecting.groupby(["noise", "eps"], sort=False):
        ours = accuracy(auto, noise=noise, eps=eps, column=AUTO)
        fractions = options_by_seed(runs, "column").reindex(ours.index)
        cases.append(gain(f"{noise} {eps:g}", ours, fractions[fractions.mean().idxmax()]))
    return Finding(cases, "Points gained")


@claim(
    "auto-starves-none",
    OURS,
    f"On MNIST, no class ends below {LEAST_CLASS_ACCURACY}% in any run of auto.",
    "rivals-mnist",
    "auto-mnist",
)
def starves_none(*experiments: Evidence) -> Finding:
    runs = runs_where(pd.concat(each.frame for each in experiments), column=AUTO)
    runs = runs.drop_duplicates("id")
    worst = runs.worst_class.min()
    remark = f"The worst class of {len(runs)} runs reaches {worst:.1f}%."
    return Finding([fact("all runs", worst >= LEAST_CLASS_ACCURACY)], remark=remark)


RESULTS = [
    Result("rivals-mnist", rivals_table, draw_rivals, typeset=True, experiments=("rivals-mnist",))
]
CLAIMS = [
    auto_beats_rivals,
    auto_beats_mkl,
    clustering_pays,
    beats_best_fraction,
    clean_labels,
    starves_none,
    mkl_beats_rivals,
    warmup,
]
