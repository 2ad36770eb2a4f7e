"""What a run asks of an engine."""

from typing import Literal, NamedTuple, Protocol

from robust_sgd.networks.arrays import Floats, Integers, Masks, Weights
from robust_sgd.networks.method import Method
from robust_sgd.training.epochs import Epoch, Examples

Model = Literal["linear", "truncated", "truncated_adagrad", "adam"]
"""aProx's model of the loss. The linear one gives SGD's step. Adam's is there as a control."""
OWNER = "/"
"""It parts the number of a network after the first from a parameter's name: `1/fc1.bias`."""
MOMENT = ":"
"""It parts a parameter's name from what the optimiser remembers of it: `fc1.bias:exp_avg`."""


class Optimisation(NamedTuple):
    """The settings of a run's optimiser, apart from the learning rate."""

    model: Model = "linear"
    momentum: float = 0
    weight_decay: float = 0

    def cannot_descend(self, loss: float) -> bool:
        """Whether the loss is below the bound of a truncated step, by more than rounding."""
        return self.model.startswith("truncated") and loss < -1e-4


class Steps(NamedTuple):
    """What an epoch's steps did with the first network. A method may tell only the loss."""

    loss: Floats
    """For each step, the objective that it descended."""
    kept: Masks | None = None
    """For each step, which samples of its batch it kept."""
    logits: Floats | None = None
    """For each step, the outputs of its first pass. NaN for a sample that no pass saw."""


class Engine(Protocol):
    """The networks of one run, which take steps. The first network is the one that is tested."""

    dropout_units: int
    """How many dropout decisions one sample needs in one pass, over all the networks."""

    def train(self, method: Method, examples: Examples, epoch: Epoch) -> Steps:
        """Descend the method's objective on each batch, at the method's rate for this epoch."""

    def logits(self, inputs: Floats, rows: Integers | None = None) -> Floats:
        """The outputs with dropout off, for all the inputs or for these rows."""

    def weights(self) -> Weights:
        """A copy of all the networks' parameters, with the optimiser's moments."""

    def load(self, weights: Weights) -> None:
        """Go back to what `weights` returned."""


def weight_name(network: int, name: str) -> str:
    return f"{network}{OWNER}{name}" if network else name


def plain_weights(weights: Weights) -> Weights:
    """The first network's state dict, without the optimiser's moments."""
    return {name: each for name, each in weights.items() if not {OWNER, MOMENT} & set(name)}
