"""The searches and the controls behind our own questions."""

import math

import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Case, gain
from robust_sgd.analysis.comparisons import tuned_on_other_seeds
from robust_sgd.analysis.evidence import Cell, Evidence, cells_of, searches
from robust_sgd.analysis.frames import runs_where
from robust_sgd.analysis.network_plots import with_notes
from robust_sgd.analysis.network_tables import learning_rate_table, search_table
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.extensions.combined import BOTH, at_worst_rate
from robust_sgd.extensions.lost_classes import lost_class_table
from robust_sgd.study.runs import Run

CAUSES, OTHERS = "starvation-causes", "combined-controls"


def held_out_when_tested(run: Run) -> float:
    """The accuracy on held-out labels at the epoch that `rivals-mnist` tests, or 0 if diverged."""
    if not run.record or run.record.status == "diverged":
        return 0 if run.record else math.nan
    metrics = run.record.metrics
    epoch = metrics.picked_epoch if run.spec.kind.held_out_share else None
    return metrics.curves["validation_accuracy"][:epoch][-1] or 0


def pooled_searches(evidence: Evidence) -> list[list[Cell]]:
    """Pool the rows of `rivals-search`, since `rivals-mnist` takes one pick for all of its own."""
    scores = list(map(held_out_when_tested, evidence.runs))
    pooled = evidence.frame.assign(variant="", eps=0, validation_accuracy=scores)
    return searches(cells_of(evidence.runs, pooled, evidence.reference))


def pooled_search_table(evidence: Evidence) -> Table:
    table = search_table(evidence, pooled_searches(evidence))
    return table._replace(tidy=table.tidy.drop(columns=["noise", "eps"]))


def controls_beside_their_baselines(controls: Evidence, *combined: Evidence) -> Table:
    """Tabulate accuracy by learning rate for the controls and the `combined` experiments."""
    return Table(learning_rate_table(*combined, controls).tidy.assign(panel=""))


def draw_controls(table: pd.DataFrame) -> Drawing:
    panels = table.groupby(["dataset", "noise", "eps"], sort=False)
    widths = panels.learning_rate.nunique()
    figure, [grid] = style.panels(1, len(panels), 4.2, 2.6, sharey=True, width_ratios=widths)
    for axes, (setting, cells) in zip(grid, panels, strict=True):
        means = cells.pivot_table("mean", "method", "learning_rate", dropna=False)
        means = means.reindex(table.method.unique()).rename(columns="{:g}".format)
        style.draw_numbers(axes, means, "{:.0f}", (50, 100))
        axes.set(title=f"Accuracy (%), ε = {setting[2]:g}", xlabel="Initial learning rate")
    grid[0].set_ylabel("Method")
    caption = (
        f"MNIST with directed noise: means of {table.n.max()} seeds, and blank where not run. A "
        f"run that overflows scores 0."
    )
    return Drawing(figure, with_notes(caption, table))


def against_adam(controls: Evidence, experiment: Evidence) -> list[Case]:
    def tuned(evidence: Evidence, **method: str) -> pd.Series:
        return tuned_on_other_seeds(runs_where(evidence.frame, eps=0.3, **method), "learning_rate")

    return [
        gain(name, tuned(experiment, **BOTH), tuned(controls, model="adam", column=column))
        for name, column in {"Adam": "sgd", "Adam with selection": "0.6"}.items()
    ]


def wrong_labels_undo_truncation(clean: Evidence, noisy: Evidence) -> list[Case]:
    return [gain("SGD", *(at_worst_rate(runs, "truncated", "sgd") for runs in (clean, noisy)))]


RESULTS = [
    Result.of(CAUSES, lost_class_table, typeset=True),
    Result.of(OTHERS, controls_beside_their_baselines, draw_controls, also=("combined-mnist",)),
    Result.of("rivals-search", pooled_search_table, typeset=True),
    Result.of("cifar10n-pretrained-search", search_table, typeset=True),
]
