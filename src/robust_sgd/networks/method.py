"""The class from which every method derives, built-in or a user's, and what its hooks are given."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from robust_sgd.networks.arrays import Floats, Integers, Masks

if TYPE_CHECKING:
    from torch import Tensor

Told = Literal["nothing", "the noise rate", "which labels are wrong", "the true labels"]


class Task(NamedTuple):
    """What a method knows about its run. The last three are None unless it is `told` them."""

    labels: Integers
    """The given label of each training sample, as a NumPy array. Some may be wrong."""
    classes: int
    learning_rates: list[float]
    """One for each epoch, from the run's schedule."""
    device: str = "cpu"
    noise_rate: float | None = None
    """The share of labels that are wrong."""
    nominal_rate: float | None = None
    """The share that simulated noise makes wrong on average. For real noise, `noise_rate`."""
    wrong: Masks | None = None

    @property
    def epochs(self) -> int:
        return len(self.learning_rates)


class Batch(NamedTuple):
    labels: Tensor
    indices: Tensor
    """Where its samples stand in `task.labels`."""
    epoch: int
    """Counted from 0."""
    stepping: bool = True
    """False in the pass that only scores the batch for `select`."""


class Network(Protocol):
    """The network between two epochs."""

    @property
    def epochs_done(self) -> int: ...

    @property
    def logits(self) -> Floats:
        """Its outputs for all training samples, as a NumPy array, with dropout off."""

    def return_to_best(self) -> None:
        """Go back to the epoch that was best on the held-out labels, if any are held out."""

    def restart(self) -> None:
        """Go back to the starting weights, and forget which epoch was best."""


class Method:
    """A way to train on labels that may be wrong. This class is plain SGD.

    A subclass overrides any of three hooks: `loss`, `select` and `end_epoch`. Further arguments
    of its constructor are the `parameters` of its column. Attributes that hold numbers, text,
    arrays, tensors, lists or dicts of those, or objects with a `state_dict`, are checkpointed.

    >>> class BelowTheMean(Method):
    ...     def select(self, losses, batch):
    ...         return (losses <= losses.mean()).nonzero().flatten()
    """

    title: ClassVar[str] = "SGD"
    """A built-in method's name in tables and figures."""
    told: ClassVar[Told] = "nothing"
    """What it may know about the wrong labels."""
    judges: ClassVar[bool] = False
    """Whether it leaves out samples because of what the network says of them."""
    has_peer: ClassVar[bool] = False
    """Whether two networks train, each on the samples that the other selects."""
    held_out_share: ClassVar[float] = 0
    """The `validation` that it needs, in a run that sets none."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.kept: Any = np.arange(len(task.labels))
        """The samples of the next epoch, as indices or as a boolean mask."""
        self.suspicion: Any = None
        """A score for each sample: the higher, the likelier its label is wrong."""
        self.learning_rates = list(task.learning_rates)
        """One for each epoch that the run trains."""

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """A loss for each sample. With `select`, it is called to score and again to step."""
        from torch.nn import functional

        return functional.cross_entropy(logits, batch.labels, reduction="none")

    def select(self, losses: Tensor, batch: Batch) -> Tensor:
        """The positions in the batch to step on."""
        import torch

        return torch.arange(len(losses), device=losses.device)

    def end_epoch(self, network: Network) -> None:
        """It may set `kept` and `suspicion`."""


def overrides(kind: type[Method], hook: Literal["loss", "select"]) -> bool:
    return getattr(kind, hook) is not getattr(Method, hook)
