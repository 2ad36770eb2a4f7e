"""The fused engine: the paper's MNIST network, compiled for one CPU core. Start with `steps.py`."""

from robust_sgd.networks.architectures import Blueprint
from robust_sgd.networks.convnet import initial_weights
from robust_sgd.networks.engine import Engine


def start(blueprint: Blueprint, device: str) -> Engine:
    from robust_sgd.networks.fused.engine import FusedEngine  # loads numba

    starts = [initial_weights(each.rng()) for each in blueprint.networks()]
    return FusedEngine(starts, blueprint.dropout)
