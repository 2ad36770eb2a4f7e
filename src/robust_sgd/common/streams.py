"""Named random streams."""

import random

import numpy as np


def stream(seed: int, name: str, epoch: int = 0) -> np.random.Generator:
    """The random numbers for one purpose.

    The method is left out on purpose, so that methods are compared on the same data and start.
    """
    key = (epoch, *name.encode())
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


def seed_global_generators(seed: int, name: str, epoch: int = 0) -> None:
    """For a user's code, which may draw from `random` and `numpy.random`."""
    first, second = stream(seed, f"global {name}", epoch).integers(2**32, size=2).tolist()
    random.seed(first)
    np.random.seed(second)  # noqa: NPY002
