"""What the training loop asks of an engine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from robust_sgd.networks.arrays import Floats, Integers, Masks

if TYPE_CHECKING:
    from robust_sgd.datasets.examples import Examples
    from robust_sgd.networks.method import Method

Weights = dict[str, Floats]
"""Parameters under PyTorch's names and in its layout."""
Model = Literal["linear", "truncated", "truncated_adagrad", "adam"]
"""aProx's model of the loss. The linear one gives SGD's step. Adam's is there as a control."""

SCORING_PASS, STEPPING_PASS = 0, 1
PEER = "peer."
MOMENT = ":"
"""It parts a parameter's name from what the optimiser remembers of it: `fc1.bias:exp_avg`."""


class Rule(NamedTuple):
    """What the steps of one epoch do with their batches."""

    loss_from: Method
    select_from: Method | None = None
    """None keeps whole batches."""
    epoch: int = 0
    model: Model = "linear"
    momentum: float = 0
    weight_decay: float = 0
    one_pass: bool = False
    """Whether a step descends the losses that it selected by, without a second pass."""


class Steps(NamedTuple):
    loss: Floats
    """For each step, the mean loss that it descended."""
    kept: Masks
    """For each step, which samples of its batch it kept."""
    logits: Floats
    """For each step, the outputs of its first pass. NaN for a sample that no pass saw."""


class Engine(Protocol):
    """A network that takes steps. It draws nothing: the caller supplies all randomness.

    It may hold a second network, a peer. Each then steps on the samples that the other selects,
    and all that the engine reports is about the first.
    """

    dropout_units: int
    """How many dropout decisions one sample needs in one pass, over all its networks."""

    def train(
        self, examples: Examples, batches: Integers, masks: Masks, rule: Rule, learning_rate: float
    ) -> Steps:
        """Take one step for each row of `batches`, which indexes `examples`.

        A step scores its batch, selects from it, and descends the mean loss of the kept samples
        in a second pass. A rule without a selection needs only the second pass.
        `masks[step, pass, position, unit]` is true where a unit survives dropout.
        """

    def logits(self, inputs: Floats, rows: Integers | None = None) -> Floats:
        """The outputs with dropout off, for all the inputs or for these rows."""

    def weights(self) -> Weights:
        """A copy of the parameters."""

    def load(self, weights: Weights) -> None:
        """Set the parameters to what `weights` returned."""


def join_weights(networks: list[Weights]) -> Weights:
    """The weights of one or two networks, in one dict. The second's names get a prefix."""
    first, *peers = networks
    return first | {PEER + name: value for peer in peers for name, value in peer.items()}


def split_weights(weights: Weights) -> list[Weights]:
    first = {name: value for name, value in weights.items() if not name.startswith(PEER)}
    peer = {name.removeprefix(PEER): weights[name] for name in weights if name not in first}
    return [first, peer] if peer else [first]


def plain_weights(weights: Weights) -> Weights:
    """The first network's, without the optimiser's moments."""
    return {name: value for name, value in split_weights(weights)[0].items() if MOMENT not in name}
