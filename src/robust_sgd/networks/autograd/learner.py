"""One PyTorch classifier, with what a step does to it."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.optimizer import Optimizer

from robust_sgd.networks.autograd.modules import GivenDropout
from robust_sgd.networks.engine import MOMENT, Rule, Weights
from robust_sgd.networks.truncated import Truncated, TruncatedAdagrad


def optimiser_for(network: nn.Module, rule: Rule, rate: float) -> Optimizer:
    parameters = network.parameters()
    match rule.model:
        case "linear":
            return torch.optim.SGD(parameters, rate, rule.momentum, weight_decay=rule.weight_decay)
        case "adam":
            return torch.optim.Adam(parameters, rate, weight_decay=rule.weight_decay)
        case "truncated":
            return Truncated(parameters, rate)
        case "truncated_adagrad":
            return TruncatedAdagrad(parameters, rate)


class Learner:
    optimiser: Optimizer

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        layers = list(network.modules())
        self.dropouts = [layer for layer in layers if isinstance(layer, GivenDropout)]
        self.dropout_units = sum(layer.units for layer in self.dropouts)
        self.moments: defaultdict[Tensor, Any] = defaultdict(dict)
        """What an optimiser such as Adam remembers of each parameter."""

    def begin_epoch(self, rule: Rule, learning_rate: float) -> None:
        self.optimiser = optimiser_for(self.network, rule, learning_rate)
        self.optimiser.state = self.moments
        self.network.train()

    def descend(self, loss: Tensor) -> Tensor:
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        if isinstance(self.optimiser, Truncated):
            self.optimiser.step(loss=loss)
        else:
            self.optimiser.step()
        return loss.detach()

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        start = 0
        for layer in self.dropouts:
            layer.mask = mask[:, start : start + layer.units]
            start += layer.units
        logits: Tensor = self.network(x)
        return logits

    def weights(self) -> Weights:
        """With the optimiser's moments, under names such as `fc1.bias:exp_avg`."""
        state = dict(self.network.state_dict())
        for name, parameter in self.network.named_parameters():
            state |= {f"{name}{MOMENT}{key}": each for key, each in self.moments[parameter].items()}
        return {name: value.cpu().numpy().copy() for name, value in state.items()}

    def load(self, weights: Weights) -> None:
        parameters, state = dict(self.network.named_parameters()), {}
        self.moments.clear()
        for key, value in weights.items():
            name, _, moment = key.partition(MOMENT)
            if moment:  # Adam keeps its count of steps on the CPU
                device = parameters[name].device if value.ndim else "cpu"
                self.moments[parameters[name]][moment] = torch.tensor(value, device=device)
            else:
                state[name] = torch.tensor(value)
        self.network.load_state_dict(state)
