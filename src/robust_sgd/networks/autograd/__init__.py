"""The torch engine: any method and network, on any device. It is the reference for the other."""

import os

from robust_sgd.common.streams import stream
from robust_sgd.networks.architectures import Blueprint, architecture_named
from robust_sgd.networks.engine import Engine

THREADS = 1  # the thread count changes PyTorch's rounding


def start(blueprint: Blueprint, device: str) -> Engine:
    # Imported here, so that a fused run does not spend seconds loading PyTorch.
    import torch

    from robust_sgd.networks.autograd.engine import TorchEngine

    torch.set_num_threads(THREADS)
    if device.startswith("cuda"):
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # or cuBLAS may not repeat
        # Only a warning, since a user's network may need an operation that has no such algorithm.
        torch.use_deterministic_algorithms(True, warn_only=True)
    networks = []
    for each in blueprint.networks():
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(each.rng().integers(2**32)))
            networks.append(architecture_named(each.architecture).build(each))
    # For what a user's method draws when it is built.
    torch.manual_seed(int(stream(blueprint.seed, "method").integers(2**32)))
    return TorchEngine(networks, device)
