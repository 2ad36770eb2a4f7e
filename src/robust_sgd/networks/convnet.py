"""The sizes and the starting weights of the paper's MNIST network, for both engines."""

import math

import numpy as np

from robust_sgd.networks.engine import Weights

IMAGE, KERNEL = 28, 5
CHANNELS1, SIDE1 = 15, 12  # after the first convolution and pooling
CHANNELS2, SIDE2 = 20, 4  # after the second
FEATURES = CHANNELS2 * SIDE2 * SIDE2
HIDDEN, CLASSES = 500, 10

SHAPES = {
    "conv1": (CHANNELS1, 1, KERNEL, KERNEL),
    "conv2": (CHANNELS2, CHANNELS1, KERNEL, KERNEL),
    "fc1": (HIDDEN, FEATURES),
    "fc2": (CLASSES, HIDDEN),
}


def initial_weights(rng: np.random.Generator) -> Weights:
    """PyTorch's default, uniform within ±1/√fan-in, drawn here so that engines start alike."""
    weights = {}
    for layer, shape in SHAPES.items():
        bound = 1 / math.sqrt(math.prod(shape[1:]))
        weights[f"{layer}.weight"] = rng.uniform(-bound, bound, shape).astype(np.float32)
        weights[f"{layer}.bias"] = rng.uniform(-bound, bound, shape[0]).astype(np.float32)
    return weights
