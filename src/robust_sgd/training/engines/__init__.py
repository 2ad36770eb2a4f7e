"""The engines (training back ends): their interface, what each supports, and how one is chosen."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from robust_sgd.networks.arrays import Floats, Integers, Masks, Weights
from robust_sgd.networks.method import Method
from robust_sgd.training.architectures import Blueprint, architecture_named
from robust_sgd.training.convnet import CLASSES, IMAGE
from robust_sgd.training.epochs import Epoch, Examples
from robust_sgd.training.methods.losses import Elr, Gce
from robust_sgd.training.methods.mkl import AtRandom, ByLabel, Coteaching, MklSgd

if TYPE_CHECKING:
    from robust_sgd.training.spec import Spec

Model = Literal["linear", "truncated", "truncated_adagrad", "adam"]
"""The update rule: SGD (aProx's "linear" model), a truncated aProx step, or Adam as a baseline."""
OWNER = "/"
"""The separator of a network's index (omitted for 0) from a parameter's name: `1/fc1.bias`."""
MOMENT = ":"
"""The separator of a parameter's name from a key of its optimiser state: `fc1.bias:exp_avg`."""


class Optimisation(NamedTuple):
    """The settings of a run's optimiser, apart from the learning rate."""

    model: Model = "linear"
    momentum: float = 0
    weight_decay: float = 0

    def cannot_descend(self, loss: float) -> bool:
        """Whether the update rule is a truncated one and `loss` is clearly negative. Truncated
        steps assume that the loss is at least 0, and do not move the weights below that."""
        return self.model.startswith("truncated") and loss < -1e-4


class Steps(NamedTuple):
    """The first network's results at each step of an epoch. Only `loss` is always available."""

    loss: Floats
    """The value of the objective at each step."""
    kept: Masks | None = None
    """For each step, a mask of the samples in its batch that were kept."""
    logits: Floats | None = None
    """For each step, the logits of its first forward pass, or NaN for a sample that had none."""
    remark: str = ""
    """What the run's log should say about how the steps were taken."""


class Engine(Protocol):
    """A back end that holds and trains a run's networks. Only the first network is tested."""

    dropout_units: int
    """The length of one sample's dropout mask for one forward pass, summed over the networks."""

    def train(self, method: Method, examples: Examples, epoch: Epoch) -> Steps:
        """Step on the method's objective for each batch, at its learning rate for this epoch."""

    def logits(self, inputs: Floats, rows: Integers | None = None) -> Floats:
        """The first network's logits with dropout off, for all the inputs or for these rows."""

    def weights(self) -> Weights:
        """A copy of all the networks' parameters, and of the optimiser's state."""

    def load(self, weights: Weights) -> None:
        """Restore the parameters and optimiser state that `weights()` returned."""


def weight_name(network: int, name: str) -> str:
    return f"{network}{OWNER}{name}" if network else name


def plain_weights(weights: Weights) -> Weights:
    """The first network's state dict, without the optimiser's state."""
    return {name: each for name, each in weights.items() if not {OWNER, MOMENT} & set(name)}


THREADS = 1  # the thread count changes rounding
FUSED_SETTINGS = (
    *("dataset", "noise", "eps", "train_size", "imbalance", "augment", "validation", "seed"),
    *("epochs", "batch_size", "learning_rate", "schedule"),
    *("decay_factor", "decay_every", "decay_power", "architecture", "dropout"),
    *("column", "parameters", "selection", "warmup", "oracle", "loss"),
    *("evaluate_every_epoch", "curves_by_class", "save_weights"),
)
"""The settings that a run on the fused engine may change. All others must have their default."""
FUSED_HOOKS = {
    *(Method.loss, Gce.loss, Elr.loss),
    *(Method.select, MklSgd.select, AtRandom.select, ByLabel.select),
    *((Method.objective, 1), (Coteaching.objective, 2)),
}
"""The hooks that the fused engine implements. An `objective` is paired with its number of networks.
`end_epoch` is not listed, since it runs in Python on any engine."""
REPLAYED_HOOKS = FUSED_HOOKS - {ByLabel.select}
"""The hooks that a CUDA graph may capture: they read no value back, and draw no random number."""


def uses_only(known: set[Any], spec: Spec) -> bool:
    """Whether a run's step has no code of a user's, and only hooks that are among the `known`."""
    hooks = ((kind.loss, kind.select, (kind.objective, kind.network_count)) for kind in spec.kinds)
    return set(spec.own_code) <= {spec.noise} and all(map(known.issuperset, hooks))


def is_replayed(spec: Spec, device: str) -> bool:
    """Whether a run's step is replayed as a CUDA graph."""
    is_safe = architecture_named(spec.architecture_name).replays and uses_only(REPLAYED_HOOKS, spec)
    return is_safe and device.startswith("cuda")


def fused_refusal(spec: Spec, device: str) -> str | None:
    if spec.blueprint[:3] != ("convnet", (1, IMAGE, IMAGE), CLASSES):
        return "runs only the MNIST network"
    if device != "cpu":
        return "runs only on the cpu"
    if not uses_only(FUSED_HOOKS, spec):
        return "runs only the losses, selections and objectives that it has in compiled form"
    if unsupported := sorted(set(spec.model_dump(exclude_defaults=True)) - set(FUSED_SETTINGS)):
        return f"runs only with the default {unsupported[0]}"
    return None


class EngineKind(NamedTuple):
    package: str
    """The subpackage that holds the code that only this engine runs."""
    libraries: tuple[str, ...]
    """The libraries whose versions determine its floating-point rounding."""
    refusal: Callable[[Spec, str], str | None] = lambda spec, device: None
    """A function that says why the engine cannot train a spec on a device, or None if it can."""
    has_devices: bool = False
    checkpoints: bool = False

    def start(self, networks: list[Blueprint], spec: Spec, device: str) -> Engine:
        """Start the engine with these networks. This imports PyTorch or numba, taking seconds."""
        start: Callable[..., Engine] = import_module(f"{__name__}.{self.package}.engine").start
        return start(networks, spec.optimisation, device, is_replayed(spec, device))


ENGINES = {
    "fused": EngineKind("fused", ("numpy", "numba", "llvmlite"), fused_refusal),
    "torch": EngineKind("autograd", ("numpy", "torch"), has_devices=True, checkpoints=True),
}


def choose_engine(spec: Spec, device: str = "cpu", asked: str | None = None) -> str:
    """The name of the engine that was asked for, or else of the fastest that supports the run."""
    for name in [asked] if asked else ENGINES:
        refusal = ENGINES[name].refusal(spec, device)
        if not refusal:
            return name
    raise ValueError(f"engine: {name} {refusal}")
