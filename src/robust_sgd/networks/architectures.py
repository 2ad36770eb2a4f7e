"""The networks that a config can name. PyTorch is loaded only when one is built."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robust_sgd.common.streams import stream
from robust_sgd.networks.convnet import feature_count, initial_weights
from robust_sgd.networks.own_code import own_network

if TYPE_CHECKING:
    from torch import nn


class Blueprint(NamedTuple):
    """All that decides a network and its starting weights."""

    architecture: str
    shape: tuple[int, ...]
    classes: int
    width: int
    dropout: float
    seed: int
    has_peer: bool = False
    """Whether a second network, with other starting weights, trains beside it."""
    stream_name: str = "init"

    def rng(self) -> np.random.Generator:
        return stream(self.seed, self.stream_name)

    def networks(self) -> list[Blueprint]:
        return [self, self._replace(stream_name="peer init")] if self.has_peer else [self]


class Architecture(NamedTuple):
    build: Callable[[Blueprint], nn.Module]
    """PyTorch's random generator is seeded while it runs."""
    fits: Callable[[tuple[int, ...]], bool] = lambda shape: True
    """Whether it takes inputs of this shape."""
    has_width: bool = False
    has_dropout: bool = False


def convnet(blueprint: Blueprint) -> nn.Module:
    from robust_sgd.networks.autograd import modules

    weights = initial_weights(blueprint.rng(), blueprint.shape, blueprint.classes)
    return modules.convnet(weights, blueprint.dropout)


def resnet18(blueprint: Blueprint, original_stem: bool = False) -> nn.Module:
    from robust_sgd.networks.autograd import modules

    return modules.resnet18(blueprint.shape[0], blueprint.classes, blueprint.width, original_stem)


def convnet5(blueprint: Blueprint) -> nn.Module:
    from robust_sgd.networks.autograd import modules

    return modules.convnet5(blueprint.shape[0], blueprint.classes, blueprint.width)


def mlp(blueprint: Blueprint) -> nn.Module:
    from robust_sgd.networks.autograd import modules

    return modules.mlp(blueprint.shape, blueprint.classes, blueprint.width, blueprint.dropout)


def is_image(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3


def survives_two_poolings(shape: tuple[int, ...]) -> bool:
    return is_image(shape) and feature_count(*shape[1:]) > 0


ARCHITECTURES = {
    "convnet": Architecture(convnet, survives_two_poolings, has_dropout=True),
    "convnet5": Architecture(convnet5, is_image, has_width=True),
    "resnet18": Architecture(resnet18, is_image, has_width=True),
    "resnet18-7x7": Architecture(partial(resnet18, original_stem=True), is_image, has_width=True),
    "mlp": Architecture(mlp, has_width=True, has_dropout=True),
}


def architecture_named(name: str) -> Architecture:
    """Any other name is that of a user's function."""
    return ARCHITECTURES.get(name) or Architecture(own_network)
