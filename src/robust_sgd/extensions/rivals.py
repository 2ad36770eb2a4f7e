"""Our label filter `auto`, against MKL-SGD and other people's methods for wrong labels."""

from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from robust_sgd.analysis import comparisons, style
from robust_sgd.analysis.claims import Case, gain, observed
from robust_sgd.analysis.comparisons import accuracy, gains, setting_name, table_rows
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import by_seed, rows_where, runs_where, traced
from robust_sgd.analysis.network_tables import Line, cell_table, our_value, worst_class
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, unless_nan
from robust_sgd.extensions.lost_classes import cells_in
from robust_sgd.training.methods import SGD

NAME, AUTO = "rivals-mnist", "auto"

LEAST_CLASS_ACCURACY = 50
PANELS = {  # by column: its title, its format, and the values that get the two ends of the colours
    "mean": ("Test accuracy (%)", "{:.1f}", (70, 99)),
    "worst_class": ("Worst class in any seed (%)", "{:.0f}", (0, 100)),
}
BEST_EPOCH = "best-epoch"
"""The name for SGD at its best epoch on the test set, an upper bound for early stopping."""
EFFECT_COLUMNS = ["setting", "method", "over", "gain", "gain_low", "gain_high", "n", "outdated"]


def time_over_sgd(runs: pd.DataFrame) -> pd.Series:
    """Each run's processor time, divided by the median of SGD's on the same kind of processor."""
    seconds = runs.cpu_seconds.fillna(runs.seconds).astype(float)
    sgd = seconds[runs.column == SGD].groupby(runs.processor).median()
    return seconds / runs.processor.map(sgd).astype(float)


def rivals_table(evidence: Evidence) -> Table:
    cells, times = evidence.cells, time_over_sgd(evidence.frame)

    def time(cell: Cell) -> float:
        return round(float(times[cell.rows.index].median()), 2)

    lines: dict[str, Line] = {
        "accuracy": our_value,
        "worst class": worst_class,
        "time": lambda cell: unless_nan(time(cell), ".1f"),
    }
    told = {cell.label: cell.spec.kind.told for cell in cells}
    more: Any = {"worst_class": attrgetter("worst_class"), "time_over_sgd": time}
    table = cell_table(evidence, lines, **more, told=lambda cell: told[cell.label])
    if sheet := table.sheet:
        sheet.blocks.insert(0, [["", "is told", *(told[label] for label in sheet.header[2:])]])
    return table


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


def beats_best_fraction(auto: Evidence, *tables: Evidence) -> list[Case]:
    cases = []
    selecting = pd.concat(table.frame[table.frame.selects] for table in tables)
    for (noise, eps), runs in selecting.groupby(["noise", "eps"], sort=False):
        ours = accuracy(auto, noise=noise, eps=eps, column=AUTO)
        best = comparisons.options_by_seed(runs, "column").reindex(ours.index).mean().idxmax()
        theirs = by_seed(runs_where(runs, column=best), "test_accuracy")
        cases.append(gain(f"{noise} {eps:g}", ours, theirs))
    return cases


def starves_none(*experiments: Evidence) -> list[Case]:
    runs = runs_where(pd.concat(each.frame for each in experiments), column=AUTO)
    worst = runs.worst_class.min()
    return [observed("all runs", worst >= LEAST_CLASS_ACCURACY, worst, traced(runs, "worst_class"))]


def under_twice_the_time(evidence: Evidence) -> list[Case]:
    runs, cases = evidence.frame.assign(time_over_sgd=time_over_sgd(evidence.frame)), []
    for name in ("0.6", "by-label", "elr", AUTO, "coteaching"):
        times = by_seed(rows_where(runs, name=name, variant="directed", eps=0.2), "time_over_sgd")
        cases.append(observed(name, times.mean() < 2, times.mean(), times))
    return cases


def auto_beats_sgd(*tables: Evidence) -> list[Case]:
    return [
        case._replace(name=f"{case.name}, {table.frame.train_size.iloc[0]:,} images")
        for table in tables
        for case in gains(table.frame, ["auto"], ["sgd"])
    ]


def auto_drops_labels(*tables: Evidence) -> list[Case]:
    cases = []
    for name, runs in cells_in(tables, "auto"):
        dropped = by_seed(runs.assign(dropped=100 * (1 - runs.kept_share)), "dropped").dropna()
        for seed, share in dropped.items():
            cases.append(observed(f"{name}, seed {seed}", share > 0, share, dropped[[seed]]))
    return cases


def effects_table(rivals: Evidence, controls: Evidence) -> Table:
    curves = controls.finished().frame.query("column == 'sgd'").dropna(subset="best_accuracy")
    rows = []
    for setting, runs in table_rows(rivals.finished().frame):
        accuracies = {name: by_seed(each, "test_accuracy") for name, each in sorted(runs.items())}
        for (noise, eps), each in curves.groupby(["noise", "eps"]):
            if setting_name(noise, eps) == setting:
                accuracies[BEST_EPOCH] = by_seed(each, "best_accuracy")
        outdated = {name for name, each in runs.items() if each.outdated.any()}
        for method in sorted({"0.6", "auto"} & set(accuracies)):
            for other, values in accuracies.items():
                seeds = values.index.intersection(accuracies[method].index)
                if other != method and len(seeds):
                    effect = gain(setting, accuracies[method], values).effect
                    is_outdated = bool({method, other} & outdated)
                    rows.append([setting, method, other, *effect, len(seeds), is_outdated])
    return Table(pd.DataFrame(rows, columns=EFFECT_COLUMNS).round(4))


RESULTS = [
    Result.of(NAME, rivals_table, draw_rivals, typeset=True),
    Result("effects", effects_table, experiments=(NAME, "controls")),
]
