"""How far seeds let a mean vary, and whether it agrees with the paper's or an earlier run's.

The rule that judges a cell against its printed value was fixed before any run.
"""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import scipy  # its parts load on first use

from robust_sgd.common.documents import Frozen
from robust_sgd.common.messages import counted
from robust_sgd.study.records import Provenance, Record
from robust_sgd.training.spec import MethodName, Settings

LEAST_GAP = 5.0
"""Runs fall into two groups only if more than this many points of accuracy lie between them."""


class Estimate(NamedTuple):
    """A mean and the ends of its interval. What cannot be estimated is NaN."""

    mean: float
    low: float
    high: float


def spread(values: Sequence[float], confidence: float = 0.95) -> float:
    """The t quantile times the sample standard deviation: at 95%, t(0.975, n − 1) · s.

    The result is NaN if there are fewer than two values, or if any value is not finite.
    """
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return math.nan
    quantile = float(scipy.special.stdtrit(len(values) - 1, (1 + confidence) / 2))
    return quantile * statistics.stdev(values)


def interval(values: Sequence[float], confidence: float = 0.95) -> Estimate:
    if not values:
        return Estimate(math.nan, math.nan, math.nan)
    mean, half_width = statistics.fmean(values), spread(values, confidence) / math.sqrt(len(values))
    return Estimate(mean, mean - half_width, mean + half_width)


def two_groups(values: Sequence[float]) -> tuple[list[float], list[float]] | None:
    """Split bimodal values at their widest gap into (lower, higher), or else return None.

    Each group needs at least two values. The gap must exceed `LEAST_GAP` and each group's range.
    """
    ordered = sorted(values)
    if len(ordered) < 4:
        return None
    cut = max(range(2, len(ordered) - 1), key=lambda place: ordered[place] - ordered[place - 1])
    lower, higher = ordered[:cut], ordered[cut:]
    widths = lower[-1] - lower[0], higher[-1] - higher[0]
    return (lower, higher) if higher[0] - lower[-1] > max(LEAST_GAP, *widths) else None


ONLY_RECORDED = {"evaluate_every_epoch", "curves_by_class", "save_weights"}
"""The settings that change what a run records, and not how it trains."""


class Printed(Frozen):
    """The part of a printed table that concerns one data set."""

    settings: dict[str, Any]
    runs: int
    columns: tuple[MethodName, ...]
    rows: dict[float, tuple[float, ...]]

    @property
    def protocol(self) -> Settings:
        return Settings(**self.settings)

    def value(self, eps: float, column: str) -> float | None:
        if eps not in self.rows:
            return None
        return dict(zip(self.columns, self.rows[eps], strict=True)).get(column)

    def followed_by(self, ours: Settings) -> bool:
        trains = set(Settings.model_fields) - ONLY_RECORDED
        return ours.model_dump(include=trains) == self.protocol.model_dump(include=trains)


@dataclass(frozen=True)
class Reference:
    tables: Sequence[Printed] = ()
    full_scale: Mapping[str, Settings] = field(default_factory=dict)
    """The paper's settings for each data set. A run with smaller ones is at reduced scale."""

    def printed_for(self, ours: Settings) -> Printed | None:
        """The paper's table for the data set and noise type of `ours`, or None if it has none."""
        by_data = {(each.settings["dataset"], each.settings["noise"]): each for each in self.tables}
        return by_data.get((ours.dataset, ours.noise))

    def reduction(self, ours: Settings) -> str:
        """A sentence on how the settings `ours` are scaled down from the paper's, or "" if not."""
        full = self.full_scale.get(ours.dataset, ours)
        smaller = []
        if ours.train_size < full.train_size:
            images = counted(ours.train_size, "training image")
            smaller.append(f"{images} (paper: {full.train_size:,})")
        if ours.epochs < full.epochs:
            smaller.append(f"{counted(ours.epochs, 'epoch')} (paper: {full.epochs})")
        if network := smaller_network(ours, full):
            smaller.append(network)
        return f"Reduced scale: {', '.join(smaller)}." if smaller else ""


def smaller_network(ours: Settings, full: Settings) -> str:
    """Describe how our network is smaller than the paper's, or return ""."""
    if ours.encoder and not full.encoder:
        return "a small network on frozen pretrained features (paper: on pixels)"
    if full.architecture_name != "resnet18":
        return ""
    if ours.architecture_name in ("convnet5", "convnet5-groupnorm", "mlp"):
        return f"{ours.architecture_name} of width {ours.width} (paper: ResNet-18)"
    if ours.architecture_name == "convnet":
        return "convnet (paper: ResNet-18)"
    if ours.width < full.width:
        return f"width {ours.width} (we read the paper's ResNet-18 as {full.width})"
    return ""


Agreement = Literal["reproduced", "differs", "inconclusive", "not comparable", "not run"]
LEAST_TOLERANCE = 1.0
"""The smallest tolerance, in accuracy points. Settings the paper omits can explain this much."""
MOST_TOLERANCE = 3.0
"""If the tolerance exceeds this many accuracy points, a match counts as "inconclusive"."""


def judge(values: Sequence[float], paper: float, paper_runs: int) -> Agreement:
    """Judge whether our accuracies, one per seed, match the paper's mean of `paper_runs` runs.

    The paper reports no variance, so the tolerance is computed from the variance of our seeds.
    """
    if len(values) < paper_runs:
        return "not comparable"
    tolerance = max(LEAST_TOLERANCE, spread(values) * math.sqrt(1 / len(values) + 1 / paper_runs))
    # Rounded, so that a gap of exactly one point does not exceed it in binary.
    if round(abs(statistics.fmean(values) - paper), 9) > tolerance:
        return "differs"
    return "inconclusive" if tolerance > MOST_TOLERANCE else "reproduced"


ROUNDING = 2e-3
"""The relative difference in a convex result that another CPU's rounding is allowed to cause."""
Likeness = Literal["identical", "within seed noise", "different", "nothing to compare"]


class Comparison(NamedTuple):
    likeness: Likeness
    reason: str


def arithmetic(provenance: Provenance) -> object:
    """The engine, device, processor and libraries, which together decide how a run rounds."""
    libraries = {k: v for k, v in provenance.versions.items() if k not in ("python", "robust-sgd")}
    return provenance.engine, provenance.device, provenance.processor, libraries


def repeats(new: Record, old: Record) -> bool:
    """Whether `new` has the same status as `old`, and an equal value for each metric of `old`."""
    ours, theirs = new.known_metrics(), old.known_metrics()
    return new.status == old.status and all(ours.get(name) == theirs[name] for name in theirs)


def compare(pairs: Sequence[tuple[Record, Record]], cell: Sequence[float]) -> Comparison:
    """Judge whether retrained runs match the stored ones: exactly, within seed noise, or not.

    `pairs` holds each run's (new, old) records. `cell` holds the stored accuracies of all seeds in
    the table cell, from which the seed noise is estimated.
    """
    changed = [(new, old) for new, old in pairs if not repeats(new, old)]
    if not changed:
        return Comparison("identical", "every metric is equal")
    for new, old in changed:
        rounds_alike = arithmetic(new.provenance) == arithmetic(old.provenance)
        moved = new.provenance.resumed_from or old.provenance.resumed_from
        if rounds_alike and new.provenance.device == "cpu" and not moved:
            return Comparison("different", "one processor and its packages must give equal bytes")
        gap = abs(new.metrics.test_accuracy - old.metrics.test_accuracy)
        if new.metrics.curves == old.metrics.curves and gap > 0.1:
            return Comparison("different", "training went the same way, yet the accuracy differs")
    gaps = [new.metrics.test_accuracy - old.metrics.test_accuracy for new, old in pairs]
    return by_seed_noise(statistics.fmean(gaps), spread(cell) * math.sqrt(2 / len(pairs)))


def by_seed_noise(gap: float, noise: float) -> Comparison:
    """Judge whether `gap`, a difference of mean accuracies, is within the tolerance `noise`.

    The tolerance is at least `LEAST_TOLERANCE`, also if `noise` is NaN, as it is for a single seed.
    """
    tolerance = noise if noise > LEAST_TOLERANCE else LEAST_TOLERANCE
    reason = f"the gap is {abs(gap):.2f} points, and seed noise allows {tolerance:.2f}"
    return Comparison("different" if abs(gap) > tolerance else "within seed noise", reason)
