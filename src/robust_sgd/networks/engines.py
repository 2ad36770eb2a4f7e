"""The engines, fastest first, what each supports, and the choice among them."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from robust_sgd.networks import autograd, fused
from robust_sgd.networks.architectures import Blueprint
from robust_sgd.networks.convnet import CLASSES, IMAGE
from robust_sgd.networks.engine import Engine
from robust_sgd.networks.method import Method
from robust_sgd.networks.methods.by_label import ByLabel
from robust_sgd.networks.methods.elr import Elr
from robust_sgd.networks.methods.gce import Gce
from robust_sgd.networks.methods.mkl import AtRandom, MklSgd
from robust_sgd.networks.recipes import Recipe

FUSED_SETTINGS = (
    *("dataset", "noise", "eps", "train_size", "imbalance", "augment", "validation", "seed"),
    *("epochs", "batch_size", "learning_rate", "schedule"),
    *("decay_factor", "decay_every", "decay_power", "architecture", "dropout"),
    *("column", "parameters", "selection", "warmup", "oracle", "loss"),
    *("evaluate_every_epoch", "curves_by_class", "save_weights"),
)
"""Any other setting, a new one too, must have its default."""
FUSED_HOOKS = (
    *(Method.loss, Gce.loss, Elr.loss),
    *(Method.select, MklSgd.select, AtRandom.select, ByLabel.select),
)
"""The hooks that it has in compiled form. `end_epoch` runs in Python, on any engine."""


class Demands(NamedTuple):
    """What a run asks of an engine."""

    recipe: Recipe
    blueprint: Blueprint
    settings: Collection[str]
    """The names of those that are off their defaults."""
    device: str


def fused_refusal(demands: Demands) -> str | None:
    recipe, blueprint, settings, device = demands
    network = blueprint.architecture, blueprint.shape, blueprint.classes
    if network != ("convnet", (1, IMAGE, IMAGE), CLASSES):
        return "runs only the MNIST network"
    if device != "cpu":
        return "runs only on the cpu"
    hooks = {hook for kind in recipe.kinds for hook in (kind.loss, kind.select)}
    if recipe.own_class or recipe.own_loss or recipe.own_select or hooks - set(FUSED_HOOKS):
        return f"runs only its own losses and selections, not those of {recipe.label}"
    if unsupported := sorted(set(settings) - set(FUSED_SETTINGS)):
        return f"runs only with the default {unsupported[0]}"
    return None


class EngineKind(NamedTuple):
    start: Callable[[Blueprint, str], Engine]
    """Builds the network on a device."""
    libraries: tuple[str, ...]
    """The packages whose versions decide how it rounds."""
    refusal: Callable[[Demands], str | None] = lambda demands: None
    """Why it cannot do a run, or None if it can."""
    has_devices: bool = False
    checkpoints: bool = False

    @property
    def package(self) -> str:
        """Where the code is that only this engine runs."""
        return self.start.__module__


ENGINES = {
    "fused": EngineKind(fused.start, ("numpy", "numba", "llvmlite"), fused_refusal),
    "torch": EngineKind(autograd.start, ("numpy", "torch"), has_devices=True, checkpoints=True),
}


def choose_engine(demands: Demands, asked: str | None) -> str:
    """The engine that was asked for, or else the fastest that can do the job."""
    for name in [asked] if asked else ENGINES:
        refusal = ENGINES[name].refusal(demands)
        if not refusal:
            return name
    raise ValueError(f"engine: {name} {refusal}")
