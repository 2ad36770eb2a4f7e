"""The methods on CIFAR-10N, whose wrong labels come from people, on pixels and pretrained features.

The claims and their rules were written before any of these runs started. Only the rival
`itlm-long` came later, in place of `itlm`.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Case, gain
from robust_sgd.analysis.comparisons import gains, setting_name
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.frames import by_seed, rows_where
from robust_sgd.analysis.network_plots import draw_by_method, with_notes
from robust_sgd.analysis.network_tables import Line, cell_table, our_value, with_scale
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, unless_nan
from robust_sgd.common.documents import read_document
from robust_sgd.common.files import HOME

NAME, PRETRAINED = "cifar10n", "cifar10n-pretrained"
MEASURES = {  # by column of the per-seed frame: its heading, and its format
    "last_accuracy": ("Last epoch", ".2f"),
    "worst_class": ("Worst class", ".1f"),
    "kept_share": ("Kept", ".2f"),
    "auc": ("AUC", ".3f"),
    "precision": ("Precision", ".3f"),
    "recall": ("Recall", ".3f"),
    "f1": ("F1", ".3f"),
    "margin_auc": ("AUC by margin", ".3f"),
}
F1 = "2 * precision * recall / (precision + recall)"


LABEL_SETS = {
    "aggregate": "People's majority vote",
    "worst": "People's worst labels",
    "light directed": "Directed noise",
    "heavy directed": "Directed noise",
}


def mean_of(measure: str, cell: Cell) -> float:
    if measure == "precision" and cell.variant == "clean":  # where every precision is 0
        return np.nan
    rows = cell.rows
    values = rows[measure] if measure != "f1" else rows.eval(F1)
    return round(float(values.mean()), 4)


def human_noise_table(evidence: Evidence) -> Table:
    def line(measure: str, layout: str) -> Line:
        return lambda cell: unless_nan(mean_of(measure, cell), layout)

    columns: dict[str, Line] = {
        "Labels": lambda cell: setting_name(cell.variant, cell.spec.eps),
        "Method": lambda cell: cell.label,
        "Picked epoch": our_value,
        **{heading: line(measure, layout) for measure, (heading, layout) in MEASURES.items()},
        "Seeds": lambda cell: str(len(cell.rows) or ""),
    }
    means: Any = {measure: partial(mean_of, measure) for measure in MEASURES}
    return with_scale(cell_table(evidence, columns, row_for_each=True, **means), evidence)


def draw_human_noise(table: pd.DataFrame) -> Drawing:
    """Plot each method's test accuracy after training on CIFAR-10N's noisiest label set."""
    shown = table[table.variant == table.variant[0]].sort_values("mean", ascending=False)
    figure, marks = draw_by_method(shown.assign(variant=""))
    style.scale_title(figure.axes[0], figure.axes[0].get_title(), table.scale[0])
    return Drawing(figure, with_notes(f"{marks} Held-out noisy labels pick the epoch.", table))


def pretrained_table(evidence: Evidence) -> Table:
    """The same table on pretrained features, with other people's results in its footnotes."""
    table = human_noise_table(evidence)
    others = read_document(dict[str, dict[str, float]], HOME / "data/others.yaml")
    notes = (
        f"Published by others, without a pretrained model: {name}, {values['aggregate']} with "
        f"aggregate and {values['worst']} with worst labels."
        for name, values in others.items()
    )
    sheet = table.sheet
    return table._replace(sheet=sheet and sheet._replace(footnotes=[*sheet.footnotes, *notes]))


def draw_pretrained(table: pd.DataFrame) -> Drawing:
    figure, marks = draw_by_method(table[table.variant != "clean"].replace({"variant": LABEL_SETS}))
    return Drawing(figure, with_notes(marks, table))


def auto_beats_sgd(evidence: Evidence) -> list[Case]:
    return gains(evidence.frame[evidence.frame.variant != "clean"], ["auto"], ["sgd"])


def auto_finds_more(evidence: Evidence) -> list[Case]:
    runs = rows_where(evidence.frame, variant="worst")
    runs = runs.assign(auc_percent=100 * runs.auc, margin_auc_percent=100 * runs.margin_auc)
    ours = by_seed(rows_where(runs, name="auto"), "auc_percent")
    return [gain("worst", ours, by_seed(rows_where(runs, name="sgd"), "margin_auc_percent"))]


RESULTS = [
    Result.of(NAME, human_noise_table, draw_human_noise, typeset=True),
    Result.of(PRETRAINED, pretrained_table, draw_pretrained, typeset=True),
]
