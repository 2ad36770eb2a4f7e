"""The memory layout of the fused engine's weights and activations.

Both are structs (NumPy's structured types), so that the compiler knows every size. Channels come
last and are padded to whole vectors. The padding starts at zero and gets no gradient, so it stays
there.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.simd import CACHE_LINE
from robust_sgd.networks.arrays import Weights
from robust_sgd.training import convnet
from robust_sgd.training.convnet import CHANNELS2, CLASSES, FEATURES, IMAGE, KERNEL, SIDE1

PIXEL = 16  # the first convolution's 15 channels, padded
PLANE = convnet.SIDE2 * convnet.SIDE2  # one channel's features
FILTER_ROW = 8  # a row of 5 taps, padded
UNITS = 512  # the 500 hidden units, padded
BLOCK = 64  # as many running sums as stay in registers

Struct = Any
Structs = NDArray[np.void]


def aligned_struct(**fields: tuple[Any, tuple[int, ...]]) -> np.dtype[np.void]:
    """A struct type whose fields each start on a cache line."""
    offsets = [0]
    for field in fields.values():
        lines = math.ceil(np.dtype(field).itemsize / CACHE_LINE)
        offsets.append(offsets[-1] + lines * CACHE_LINE)
    size = offsets.pop()
    formats = list(fields.values())
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


NETWORK = aligned_struct(
    conv1=("f4", (KERNEL, KERNEL, PIXEL)),
    conv1_bias=("f4", (PIXEL,)),
    conv2=("f4", (CHANNELS2, KERNEL, KERNEL, PIXEL)),
    conv2_bias=("f4", (CHANNELS2,)),
    fc1=("f4", (FEATURES, UNITS)),
    fc1_bias=("f4", (UNITS,)),
    fc2=("f4", (CLASSES, UNITS)),
    fc2_bias=("f4", (CLASSES,)),
)

# `d_x` is the gradient with respect to x, already multiplied by minus the learning rate.
SAMPLE = aligned_struct(
    image=("f4", (IMAGE + 1, IMAGE)),  # a spare row, as a padded filter row reads past the end
    inked_columns=("f4", (IMAGE,)),  # in one row of pooling windows
    pooled1=("f4", (SIDE1, SIDE1, PIXEL)),
    corner1=("f4", (SIDE1, SIDE1, PIXEL)),  # which of a 2×2 window won, 0 to 3 in reading order
    windows2=("f4", (4, PLANE)),  # one channel before pooling, by corner
    pooled2=("f4", (FEATURES,)),
    corner2=("f4", (FEATURES,)),
    convolved=("u1", (CHANNELS2,)),  # the channels of pooled2 that are computed
    features=("f4", (FEATURES,)),  # pooled2 after dropout
    live=("u2", (FEATURES,)),  # the indices of the features that are not zero
    live_count=("u2", (1,)),
    hidden_mask=("u1", (UNITS,)),
    hidden=("f4", (UNITS,)),
    logits=("f4", (CLASSES,)),
    d_logits=("f4", (CLASSES,)),
    d_hidden=("f4", (UNITS,)),  # before ReLU and dropout
    d_pooled2=("f4", (FEATURES,)),  # valid for live features only
    d_pooled1=("f4", (SIDE1, SIDE1, PIXEL)),
    live_windows=("u2", (SIDE1 * SIDE1,)),  # where one channel of d_pooled1 is not zero: 16y + x
    d_filter_row=("f4", (FILTER_ROW,)),
)


def as_torch_layout(fields: Struct) -> Weights:
    """Writable views of a network's parameters, named and shaped as in the torch model."""
    return {
        "conv1.weight": fields["conv1"].transpose(2, 0, 1)[: convnet.CHANNELS1, None],
        "conv1.bias": fields["conv1_bias"][: convnet.CHANNELS1],
        "conv2.weight": fields["conv2"].transpose(0, 3, 1, 2)[:, : convnet.CHANNELS1],
        "conv2.bias": fields["conv2_bias"],
        "fc1.weight": fields["fc1"].T[: convnet.HIDDEN],
        "fc1.bias": fields["fc1_bias"][: convnet.HIDDEN],
        "fc2.weight": fields["fc2"][:, : convnet.HIDDEN],
        "fc2.bias": fields["fc2_bias"],
    }
