"""MKL-SGD's rules for selecting the samples to step on: overall, or within each label."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_sgd.networks.arrays import Floats, as_array

if TYPE_CHECKING:
    from torch import Tensor


def whole_share(size: int, fraction: float) -> int:
    """⌊size · fraction⌋, without the rounding error that makes `int((1 - 0.9) * 10)` zero."""
    return int(size * Fraction(float(fraction)).limit_denominator(10**6))


def kept_count(size: int, keep: float) -> int:
    """How many of `size` samples are kept: ⌊size · keep⌋, and at least one."""
    if not 0 < keep <= 1:
        raise ValueError(f"keep must be a fraction in (0, 1], not {keep}")
    return max(1, whole_share(size, keep))


def keep_lowest(losses: Tensor, keep: float, among: Tensor | None = None) -> Tensor:
    """Indices of the ⌊keep · n⌋ lowest of n losses (at least one), lowest first.

    This is the batched MKL-SGD of "Choosing the Sample with Lowest Loss makes SGD Robust", whose
    tables write k for n and α for `keep`. Ties go to the earlier sample, and NaN ranks last.

    With the mask `among`, only those samples count, and none is kept if it is all false. Use it
    for targets that the loss ignores, whose loss of zero would otherwise rank first.

    >>> import torch
    >>> keep_lowest(torch.tensor([0.9, 0.1, 7.0, 0.4]), keep=0.5)
    tensor([1, 3])
    >>> labels = torch.tensor([3, -100, 1, -100])
    >>> keep_lowest(torch.tensor([0.9, 0, 7.0, 0]), keep=0.5, among=labels != -100)
    tensor([0])
    """
    check_one_loss_a_sample(losses)
    if among is not None:
        if among.shape != losses.shape or str(among.dtype) != "torch.bool":
            raise ValueError(f"among must be a boolean mask of shape {tuple(losses.shape)}")
        places = among.nonzero().flatten()
        return places[keep_lowest(losses[places], keep)] if len(places) else places
    return losses.argsort(stable=True)[: kept_count(len(losses), keep)]


def check_one_loss_a_sample(losses: Tensor) -> None:
    if losses.ndim != 1 or len(losses) == 0:
        wanted = "one loss per sample (reduction='none')"
        raise ValueError(f"losses must hold {wanted}, but its shape is {tuple(losses.shape)}")


REMEMBERED = 64


class KeepByLabel:
    """A selection like `keep_lowest` that ranks each loss among the latest 64 of its own label.

    Under `keep_lowest`, a class whose losses are all high is never kept, so they stay high. Here
    every label keeps about the same share of its samples. Use one object for the whole run.

    A rank is the share of those 64 that are lower, with ties counting half. They include the
    batch's own. Equal ranks go to the lower loss, and NaN ranks last.

    >>> import torch
    >>> KeepByLabel(keep=0.5)(torch.tensor([0.1, 0.2, 7.0, 5.0]), torch.tensor([0, 0, 1, 1]))
    tensor([0, 3])
    """

    def __init__(self, keep: float) -> None:
        kept_count(1, keep)  # refuses a bad fraction now, and not at the first batch
        self.keep = keep
        self.recent: Floats = np.empty((0, REMEMBERED), np.float32)
        """The latest losses, in a row for each label with the newest last. NaN is an empty slot."""

    def __call__(self, losses: Tensor, labels: Tensor) -> Tensor:
        """Return the indices of the ⌊keep · n⌋ samples (at least one) of the n in the batch whose
        losses rank lowest within their label, lowest first. The losses are remembered."""
        import torch

        check_one_loss_a_sample(losses)
        values, classes = as_array(losses).astype(np.float32), as_array(labels)
        if classes.shape != values.shape or classes.dtype.kind not in "iu" or classes.min() < 0:
            raise ValueError(f"labels must hold {len(values)} class numbers: whole numbers from 0")
        values[np.isnan(values)] = np.inf
        self.make_room(int(classes.max()) + 1)
        for label in np.unique(classes):
            row = self.recent[label]
            row[:] = np.append(row, values[classes == label])[-REMEMBERED:]
        others, own = self.recent[classes], values[:, None]
        lower = (others < own).sum(axis=1) + (others == own).sum(axis=1) / 2
        ranks = np.where(values < np.inf, lower / (~np.isnan(others)).sum(axis=1), np.inf)
        kept = np.lexsort((values, ranks))[: kept_count(len(values), self.keep)]
        return torch.as_tensor(kept, device=losses.device)

    def make_room(self, classes: int) -> None:
        if (lacking := classes - len(self.recent)) > 0:
            self.recent = np.pad(self.recent, [(0, lacking), (0, 0)], constant_values=np.nan)

    def state_dict(self) -> dict[str, Any]:
        """The remembered losses, for a checkpoint."""
        return {"recent": self.recent.tolist()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.recent = np.array(state["recent"], np.float32).reshape(-1, REMEMBERED)
