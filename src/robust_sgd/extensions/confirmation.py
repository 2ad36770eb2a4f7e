"""What MKL-SGD and `auto` gain and cost on MNIST, on fresh seeds.

Each primary claim is one paired t test, which was committed before its runs started.
"""

import pandas as pd

from robust_sgd.analysis.claims import Case, gain, observed
from robust_sgd.analysis.comparisons import accuracy
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.network_plots import draw_by_method
from robust_sgd.analysis.network_tables import accuracy_table_with_gains
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing

NAME = "confirmation"
DRAWN = {
    "SGD": "SGD",
    "Tuned SGD": "SGD, tuned learning rate",
    "MKL-SGD 0.6": "MKL-SGD, keeping 0.6",
    "Auto": "Auto, our label filter",
}
PANELS = {"no noise": "Clean labels", "random": "Random noise", "directed": "Directed noise"}


def draw_main_figure(table: pd.DataFrame) -> Drawing:
    shown = table[table.method.isin(DRAWN) & table.variant.isin(PANELS)]
    return draw_by_method(shown.assign(variant=shown.variant.map(PANELS)), DRAWN)


def without_clustering(runs: Evidence) -> list[Case]:
    """Count the runs in which the filter without clustering drops nothing, and test the others."""
    kept = accuracy(runs, "kept_share", name="no-clustering")
    auto, other = (accuracy(runs, variant="pair", name=name) for name in ("auto", "no-clustering"))
    idle = observed("runs that drop nothing", (kept == 1).any(), (kept == 1).sum(), kept)
    return [idle, gain("the other runs", auto, other[kept < 1])]


RESULTS = [Result.of(NAME, accuracy_table_with_gains, draw_main_figure, typeset=True)]
