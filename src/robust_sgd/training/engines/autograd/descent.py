"""The optimisers that update a run's networks, and any parameters that its method holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from types import FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.optimizer import Optimizer

from robust_sgd.networks.method import Method
from robust_sgd.networks.truncated import Truncated, TruncatedAdagrad
from robust_sgd.training.engines import OWNER, Optimisation, weight_name

Moments = dict[str, dict[str, Tensor]]
"""The optimiser's state for each parameter, such as Adam's moments, by the parameter's name."""


def optimiser_for(parameters: list[Tensor], settings: Optimisation, rate: float) -> Optimizer:
    model, momentum, weight_decay = settings
    match model:
        case "linear":
            return torch.optim.SGD(parameters, rate, momentum, weight_decay=weight_decay)
        case "adam":
            on_gpu = parameters[0].is_cuda
            return torch.optim.Adam(parameters, rate, weight_decay=weight_decay, capturable=on_gpu)
        case "truncated":
            return Truncated(parameters, rate)
        case "truncated_adagrad":
            return TruncatedAdagrad(parameters, rate)


def held_by(value: Any, path: str, seen: dict[int, Any]) -> Iterator[tuple[str, Any]]:
    """Yield (path, object) for each tensor or object with a state dict nested within `value`. Paths
    start with `path`, and `seen` holds the objects already visited."""
    if id(value) in seen or isinstance(value, type | FunctionType | MethodType | ModuleType):
        return
    seen[id(value)] = value
    if isinstance(value, Tensor) or hasattr(value, "load_state_dict"):
        yield path, value
    if isinstance(value, Tensor | nn.Module | Optimizer):
        return
    parts = getattr(value, "__dict__", {})
    if isinstance(value, Method):
        parts = {name: getattr(type(value), name) for name in dir(type(value))} | parts
    if isinstance(value, list | tuple | Mapping):
        parts = value if isinstance(value, Mapping) else dict(enumerate(value))
    for name, part in parts.items():
        if not str(name).startswith("__"):
            yield from held_by(part, f"{path}{OWNER}{name}", seen)


def parameters_of(networks: Sequence[nn.Module], held: dict[str, Any]) -> dict[Tensor, str]:
    """Map each parameter to its name: first the networks', then those that the method holds."""
    names: dict[Tensor, str] = {}
    for number, network in enumerate(networks):
        names |= {each: weight_name(number, name) for name, each in network.named_parameters()}
    for path, value in held.items():
        if isinstance(value, nn.Module):
            for name, parameter in value.named_parameters(path):
                names.setdefault(parameter, name)
        elif isinstance(value, Tensor) and value.is_leaf and value.requires_grad:
            names.setdefault(value, path)
    return names


class Descent:
    """The optimisers at one learning rate. Their state carries over to the next in `moments`.

    If there is one objective per network, each network minimises its own objective, and any
    parameters that the method holds minimise the sum of the objectives.
    """

    def __init__(
        self,
        networks: Sequence[nn.Module],
        method: Method,
        settings: Optimisation,
        rate: float,
        moments: Moments,
    ) -> None:
        self.settings, self.rate, self.moments = settings, rate, moments
        held = dict(held_by(method, "method", {}))
        self.names = parameters_of(networks, held)
        self.of_networks: list[list[Tensor]] = [list(each.parameters()) for each in networks]
        in_networks = set(chain(*self.of_networks))
        self.of_method = [each for each in self.names if each not in in_networks]
        self.own = [each for each in held.values() if isinstance(each, Optimizer)]

    def optimisers(self, parameters: Iterable[Tensor]) -> list[Optimizer]:
        """Return a list of one optimiser for those `parameters` that no optimiser of the method
        updates, or an empty list if there are no such parameters."""
        groups = (group["params"] for each in self.own for group in each.param_groups)
        taken = set(chain(*groups))
        if not (free := [each for each in parameters if each not in taken]):
            return []
        optimiser = optimiser_for(free, self.settings, self.rate)
        for each in free:
            optimiser.state[each] = self.moments.setdefault(self.names[each], {})
        return [optimiser]

    @cached_property
    def joint(self) -> list[Optimizer]:
        return self.optimisers(self.names)

    @cached_property
    def apart(self) -> list[list[Optimizer]]:
        return [self.optimisers(each) for each in (*self.of_networks, self.of_method)]

    def descend(self, objectives: Sequence[Tensor]) -> None:
        for parameter in self.names:
            parameter.grad = None
        total = sum(objectives[1:], objectives[0])
        if len(objectives) == 1:
            torch.autograd.backward(total)
            step(self.joint, total)
        else:
            for objective, parameters in zip(objectives, self.of_networks, strict=True):
                trained = [each for each in parameters + self.of_method if each.requires_grad]
                torch.autograd.backward(objective, inputs=trained, retain_graph=True)
            for optimisers, objective in zip(self.apart, [*objectives, total], strict=True):
                step(optimisers, objective)
        step(self.own, total)
        for optimiser in self.own:  # so that no gradient counts twice, if the method steps it too
            optimiser.zero_grad()


def step(optimisers: list[Optimizer], objective: Tensor) -> None:
    for optimiser in optimisers:
        if isinstance(optimiser, Truncated):
            optimiser.step(loss=objective)
        else:
            optimiser.step()
