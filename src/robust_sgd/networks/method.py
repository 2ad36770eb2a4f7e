"""The class from which every method derives, built-in or a user's, and what its hooks are given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from robust_sgd.networks.arrays import Floats, Integers, Masks

if TYPE_CHECKING:
    from torch import Tensor, nn

    Objective = Tensor | Sequence[Tensor] | None

Told = Literal["nothing", "the noise rate", "which labels are wrong", "the true labels"]
HOW_TO_RELABEL = (
    "To relabel, keep a copy, as in `self.labels = torch.tensor(task.labels)`, and use "
    "`self.labels[batch.indices]` in the loss."
)


class Task(NamedTuple):
    """What a method knows about its run. What it is not `told` about wrong labels is None."""

    labels: Integers
    """The given label of each training sample, as a NumPy array that must not be changed."""
    classes: int
    learning_rates: list[float]
    """One for each epoch, from the run's schedule."""
    device: str = "cpu"
    noise_rate: float | None = None
    """The share of labels that are wrong."""
    nominal_rate: float | None = None
    """The share that a built-in noise makes wrong on average. For any other, `noise_rate`."""
    wrong: Masks | None = None
    warmup: int = 0
    """For how many epochs whole batches are kept, before `select` has a say."""
    one_pass: bool = False
    """Whether a step descends the losses that it selected by, without a second pass."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"task.{name} is read-only. {HOW_TO_RELABEL}")

    @property
    def epochs(self) -> int:
        return len(self.learning_rates)


@dataclass(frozen=True)
class Batch:
    """The samples of one step, on the run's device."""

    inputs: Tensor
    labels: Tensor
    indices: Tensor
    """Where its samples stand in `task.labels`."""
    epoch: int
    """Counted from 0."""
    stepping: bool = True
    """False in the pass that only scores the batch for `select`."""

    def outputs(self, network: nn.Module) -> Tensor:
        """The network's logits for these samples."""
        logits: Tensor = network(self.inputs)
        return logits

    def subset(self, positions: Tensor) -> Self:
        """The batch of the samples at these positions."""
        inputs, labels = self.inputs[positions], self.labels[positions]
        return replace(self, inputs=inputs, labels=labels, indices=self.indices[positions])

    def report(self, logits: Tensor, kept: Tensor) -> None:
        """Tell the run's metrics the whole batch's logits, and which positions the step keeps."""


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

    A subclass overrides any of four hooks: `loss`, `select`, `objective` and `end_epoch`. Further
    arguments of its constructor are the `parameters` of its column. Attributes that hold numbers,
    text, arrays, tensors, objects with a `state_dict`, or lists or dicts of those are checkpointed.

    A `torch.nn.Parameter` or a module that it holds is trained with the networks, by the run's
    optimiser. If the method holds an optimiser for it, the engine steps that one instead.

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
    network_count: ClassVar[int] = 1
    """How many networks train, each from other starting weights. The first is tested."""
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
        return every_position(losses, batch)

    def objective(self, networks: Sequence[nn.Module], batch: Batch) -> Objective:
        """The number that the step descends, or one for each network. None skips the step.

        By default, it is each network's mean `loss` on the samples that `select` keeps.
        """
        losses = [mean_kept_loss(self, network, batch) for network in networks]
        found = [each for each in losses if each is not None]
        return found if len(found) == len(losses) else None

    def end_epoch(self, network: Network) -> None:
        """Look at the network between two epochs, and perhaps set `kept` and `suspicion`."""


def overrides(method: Method | type[Method], hook: str) -> bool:
    """Whether a method, or a class of them, has another hook than plain SGD's."""
    found = getattr(method, hook)
    return getattr(found, "__func__", found) is not getattr(Method, hook)


def selects_in(method: Method, epoch: int) -> bool:
    return overrides(method, "select") and epoch >= method.task.warmup


def mean_kept_loss(method: Method, network: nn.Module, batch: Batch) -> Tensor | None:
    """Score the batch, select from it, and return the kept samples' mean loss, if any are kept."""
    from robust_sgd.networks.batch_scoring import scoring

    selects = selects_in(method, batch.epoch)
    if not selects or method.task.one_pass:
        losses = method.loss(logits := batch.outputs(network), batch)
        kept = (method.select if selects else every_position)(losses.detach(), batch)
        batch.report(logits, kept)
        return losses[kept].mean() if len(kept) else None
    with scoring(network):
        scored = replace(batch, stepping=False)
        kept = method.select(method.loss(logits := scored.outputs(network), scored), scored)
    batch.report(logits, kept)
    chosen = batch.subset(kept)
    return method.loss(chosen.outputs(network), chosen).mean() if len(kept) else None


def every_position(losses: Tensor, batch: Batch) -> Tensor:
    import torch

    return torch.arange(len(losses), device=losses.device)
