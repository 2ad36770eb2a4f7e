"""aProx's tolerance of step sizes, on the MNIST network.

The targets, the claims and their rules were written before any of these runs started.
"""

import math
import statistics
from itertools import product

import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.claims import Case
from robust_sgd.analysis.comparisons import wider_range
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import rows_where
from robust_sgd.analysis.network_plots import with_notes
from robust_sgd.analysis.network_tables import missing_note
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.common.messages import seed_words

NAME = "aprox-networks"
TARGETS = (90, 95, 97)
ADAM_DIVISOR = 100
SCALE = "Reduced scale: Asi's code trains a ResNet-18 on all of MNIST."
TRUNCATED = ("truncated", "truncated AdaGrad")


def epochs_until(target: float, accuracies: list[float | None]) -> float:
    """The first epoch that reaches the target, or infinity if none does."""
    reached = (epoch for epoch, value in enumerate(accuracies, 1) if (value or 0) >= target)
    return next(reached, math.inf)


def step_size(learning_rate: float, model: str) -> float:
    return float(f"{learning_rate * (ADAM_DIVISOR if model == 'adam' else 1):g}")


def epoch_table(evidence: Evidence) -> Table:
    """Tabulate the median epochs to reach each target accuracy, by method and step size."""
    rows, note = [], missing_note(evidence, evidence.cells)
    for cell in evidence.cells:
        spec = cell.spec
        for target in TARGETS:
            times = [epochs_until(target, curves["test_accuracy"]) for curves in cell.rows.curves]
            point = {"eps": spec.eps, "column": cell.name, "method": cell.runs[0].grid.variant}
            point |= {"model": spec.model, "stepsize": step_size(spec.learning_rate, spec.model)}
            point |= {"target": target, "n": len(times)}
            point["epochs"] = statistics.median(times or [math.nan])
            point["success_rate"] = statistics.fmean([*map(math.isfinite, times)] or [math.nan])
            rows.append(point | {"most_epochs": spec.epochs, "scale": cell.scale, "note": note})
    return Table(pd.DataFrame(rows))


def draw_epochs(table: pd.DataFrame) -> Drawing:
    figure, [grid] = style.panels(1, len(TARGETS), sharey=True)
    never = 1.15 * table.most_epochs.max()
    for axes, (target, rows) in zip(grid, table.groupby("target"), strict=True):
        for place, (method, line) in enumerate(rows.groupby("method", sort=False)):
            look = style.STEP_LOOKS.get((line.model.iloc[0], False), style.MODEL_LOOKS["linear"])
            sizes = line.stepsize * 1.12 ** (place - 1.5)
            axes.plot(sizes, line.epochs.clip(upper=never), label=method, **look)
        axes.set(title=f"Until {target}% test accuracy", xscale="log", xlabel="Step size α")
    ticks = range(0, table.most_epochs.max() + 1, 5)
    grid[0].set_yticks([*ticks, never], [*map(str, ticks), "never"])
    grid[0].set_ylabel("Epochs")
    caption = (
        f"MNIST, 5,000 images with clean labels: medians, {seed_words(table.n)}. Adam's rate is "
        f"α/{ADAM_DIVISOR}. Points are shifted sideways to stay apart."
    )
    return Drawing(figure, with_notes(caption, table.assign(scale=SCALE)))


def wider_than(evidence: Evidence, rival: str) -> list[Case]:
    """Test whether the truncated methods succeed over a wider range of step sizes than `rival`.

    The result has a case for each truncated method and each target accuracy.
    """
    cases, runs = [], evidence.frame
    runs = runs.assign(stepsize=list(map(step_size, runs.learning_rate, runs.model)))
    runs["rule"] = runs.variant.str.partition(",")[0]
    for target, name in product(TARGETS, TRUNCATED):
        marked = runs.assign(success_rate=runs.best_accuracy >= target)
        pair = (rows_where(marked, rule=each) for each in (name, rival))
        cases.append(wider_range(f"{name} to {target}%", *pair))
    return cases


RESULTS = [Result.of(NAME, epoch_table, draw_epochs)]
