"""Which samples a run trains on, and under which labels."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from robust_sgd.datasets.noise import corrupt, draw_subset

if TYPE_CHECKING:
    from robust_sgd.datasets.examples import Examples
    from robust_sgd.networks.arrays import Integers, Masks
    from robust_sgd.records.specs import Spec


class Labelling(NamedTuple):
    """A run's training samples, in random order."""

    rows: Integers
    """Where each stands in the data set's training part."""
    given: Integers
    true: Integers | None
    """None where they are not known."""


class Data(NamedTuple):
    training: Examples
    """With the given labels."""
    test: Examples
    labelling: Labelling
    classes: int

    @property
    def wrong(self) -> Masks | None:
        """Which given labels are wrong, if that is known."""
        _, given, true = self.labelling
        return None if true is None else given != true


def draw_labelling(spec: Spec, given: Integers, true: Integers | None, classes: int) -> Labelling:
    """From the labels of the whole training part."""
    rows = draw_subset(given if true is None else true, spec.train_size, spec.seed, spec.imbalance)
    noisy = corrupt(given[rows], classes, spec.noise, spec.eps, spec.seed)
    return Labelling(rows, noisy, None if true is None else true[rows])
