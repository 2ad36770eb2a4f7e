"""Build a run's `Method` from its spec, with its learning rates and what it may know."""

import math
from typing import Any

from robust_sgd.common.messages import UserError
from robust_sgd.common.streams import seed_global_generators
from robust_sgd.inputs.files import is_own
from robust_sgd.networks.arrays import Masks
from robust_sgd.networks.method import Batch, Method, Task, overrides
from robust_sgd.training.methods import LOSSES
from robust_sgd.training.noise import is_simulated, nominal_rate
from robust_sgd.training.own_code import CHECKED, Hook, own_class, own_hook, place_of, seed_own_code
from robust_sgd.training.spec import Spec


def method_class(spec: Spec) -> type[Method]:
    (seed_own_code if is_own(spec.column) else seed_global_generators)(spec.seed, "start")
    return own_class(spec.column) if is_own(spec.column) else spec.kind


def learning_rates(spec: Spec) -> list[float]:
    """The rate of each epoch t ≥ 1: by cosine annealing or in steps, and divided by t^power."""
    epochs, power = range(spec.epochs), spec.decay_power
    shares = [spec.decay_factor ** -(t // spec.decay_every) for t in epochs]
    if spec.schedule == "cosine":
        shares = [(1 + math.cos(math.pi * t / spec.epochs)) / 2 for t in epochs]
    return [spec.learning_rate * shares[t] * (t + 1) ** -power for t in epochs]


def with_what_it_is_told(kind: type[Method], task: Task, spec: Spec, wrong: Masks | None) -> Task:
    """Return `task` with the information about label noise that the method class `kind` requests in
    its `told` attribute: nothing, the noise rate, or the mask `wrong` of incorrect labels."""
    if kind.told == "nothing":
        return task
    if wrong is None:
        raise UserError(f"{kind.__name__} must be told {kind.told}, which is unknown here")
    if kind.told == "which labels are wrong":
        return task._replace(wrong=wrong)
    rate = nominal = float(wrong.mean())
    if is_simulated(spec.noise) and not is_own(spec.noise):
        nominal = nominal_rate(spec.noise, spec.eps, task.classes)
    return task._replace(noise_rate=rate, nominal_rate=nominal)


def noting(name: str, hook: Hook, called: set[str]) -> Hook:
    def noted(values: Any, batch: Batch) -> Any:
        called.add(name)
        return hook(values, batch)

    return noted


def method_for(kind: type[Method], task: Task, spec: Spec, called: set[str]) -> Method:
    """Return an instance of the method class `kind`, with the spec's parameters. If the spec names
    a `loss` or `select` function, that function replaces the instance's hook of the same name.
    Its name is added to `called` whenever a user's class calls it."""
    parameters = dict(spec.parameters) | ({"keep": spec.kept_share} if spec.kept_share else {})
    method = kind(task, **parameters)
    if not hasattr(method, "learning_rates"):
        raise UserError(f"{place_of(spec.column)} must call super().__init__(task)")
    for hook, checked in CHECKED.items():
        if name := getattr(spec, hook, None):
            given = own_hook(hook, name) if is_own(name) else LOSSES[name](task).loss
            setattr(method, hook, noting(hook, given, called) if is_own(spec.column) else given)
        elif is_own(spec.column) and overrides(kind, hook):
            setattr(method, hook, checked(place_of(spec.column, hook), getattr(method, hook)))
    return method
