"""The layers of `modules.convnet`, one sample at a time, skipping features that are zero.

A `_backward` function carries the gradient down one layer and changes no weight. An `_update`
function adds one sample's share of the step to that layer's weights.
"""

import math
from typing import Any

import numpy as np

from robust_sgd.common.compiling import kernel
from robust_sgd.common.simd import if_greater, load, multiply_add, store, total, zeros
from robust_sgd.networks.arrays import Masks
from robust_sgd.training import convnet
from robust_sgd.training.convnet import CLASSES, IMAGE, KERNEL, SIDE1, SIDE2
from robust_sgd.training.engines.fused.layout import BLOCK, FILTER_ROW, PIXEL, PLANE, UNITS, Struct


@kernel
def relu(x: Any) -> Any:
    return if_greater(0, x, 0, x)


@kernel
def max_pool(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """The maximum of a 2×2 window and its index. As in PyTorch, ties go to the first."""
    top, top_corner = if_greater(b, a, b, a), if_greater(b, a, 1, 0)
    low, low_corner = if_greater(d, c, d, c), if_greater(d, c, 3, 2)
    return if_greater(low, top, low, top), if_greater(low, top, low_corner, top_corner)


@kernel
def inked_windows(sample: Struct, y: int) -> tuple[int, int]:
    """Return the (start, end) range of the pooling windows in row y whose input is not all
    background. The image's top-left pixel is taken as the background value."""
    ink, background = zeros(np.float32, IMAGE), sample.image[0, 0]
    for row in range(2 * y, 2 * y + KERNEL + 1):
        pixels = load(sample.image, (row, 0), IMAGE)
        ink = if_greater(pixels, background, 1, if_greater(background, pixels, 1, ink))
    store(sample.inked_columns, (0,), ink)
    first, end = 0, IMAGE
    while first < end and not sample.inked_columns[first]:
        first += 1
    while first < end and not sample.inked_columns[end - 1]:
        end -= 1
    return max(0, (first - KERNEL + 1) // 2), min(SIDE1, (end + 1) // 2)


@kernel
def conv1_background(net: Struct, sample: Struct) -> None:
    """Fill pooled1 with conv1's output for an image that is all background. The terms are added in
    the same order as in `conv1_window`, so that both round identically."""
    sums = load(net.conv1_bias, (0,), PIXEL)
    for i in range(KERNEL):
        for j in range(KERNEL):
            sums = multiply_add(load(net.conv1, (i, j, 0), PIXEL), sample.image[0, 0], sums)
    for y in range(SIDE1):
        for x in range(SIDE1):
            store(sample.pooled1, (y, x, 0), relu(sums))
            store(sample.corner1, (y, x, 0), zeros(np.float32, PIXEL))


@kernel
def conv1_window(net: Struct, sample: Struct, y: int, x: int) -> None:
    """Compute pooled1 at (y, x). a to d are conv1's outputs at the window's four positions."""
    a = b = c = d = load(net.conv1_bias, (0,), PIXEL)
    for i in range(KERNEL):
        for j in range(KERNEL):
            tap = load(net.conv1, (i, j, 0), PIXEL)
            row, column = 2 * y + i, 2 * x + j
            a = multiply_add(tap, sample.image[row, column], a)
            b = multiply_add(tap, sample.image[row, column + 1], b)
            c = multiply_add(tap, sample.image[row + 1, column], c)
            d = multiply_add(tap, sample.image[row + 1, column + 1], d)
    largest, corner = max_pool(a, b, c, d)
    store(sample.pooled1, (y, x, 0), relu(largest))
    store(sample.corner1, (y, x, 0), corner)


@kernel
def conv1_pool_relu(net: Struct, sample: Struct) -> None:
    """Compute pooled1 from the image, convolving only the windows that are not all background."""
    conv1_background(net, sample)
    for y in range(SIDE1):
        first, end = inked_windows(sample, y)
        for x in range(first, end):
            conv1_window(net, sample, y, x)


@kernel
def conv2_pool_relu(net: Struct, sample: Struct, channel: int) -> None:
    """Compute one channel of pooled2 from pooled1, vectorised over the input channels."""
    bias = net.conv2_bias[channel]
    for y in range(SIDE2):
        for x in range(SIDE2):
            a = b = c = d = zeros(np.float32, PIXEL)
            for i in range(KERNEL):
                for j in range(KERNEL):
                    tap = load(net.conv2, (channel, i, j, 0), PIXEL)
                    row, column = 2 * y + i, 2 * x + j
                    a = multiply_add(tap, load(sample.pooled1, (row, column, 0), PIXEL), a)
                    b = multiply_add(tap, load(sample.pooled1, (row, column + 1, 0), PIXEL), b)
                    c = multiply_add(tap, load(sample.pooled1, (row + 1, column, 0), PIXEL), c)
                    d = multiply_add(tap, load(sample.pooled1, (row + 1, column + 1, 0), PIXEL), d)
            sample.windows2[0, SIDE2 * y + x] = total(a) + bias
            sample.windows2[1, SIDE2 * y + x] = total(b) + bias
            sample.windows2[2, SIDE2 * y + x] = total(c) + bias
            sample.windows2[3, SIDE2 * y + x] = total(d) + bias
    top = load(sample.windows2, (0, 0), PLANE), load(sample.windows2, (1, 0), PLANE)
    low = load(sample.windows2, (2, 0), PLANE), load(sample.windows2, (3, 0), PLANE)
    largest, corner = max_pool(*top, *low)
    store(sample.pooled2, (channel * PLANE,), relu(largest))
    store(sample.corner2, (channel * PLANE,), corner)


@kernel
def conv2_dropout(net: Struct, sample: Struct, mask: Masks, scale: np.float32) -> None:
    """Compute `features` from pooled1, convolving only the channels that dropout keeps, once each.

    Dropout scales a channel by a factor ≥ 0, so it commutes with pooling and ReLU and can go last.
    """
    for channel in range(convnet.CHANNELS2):
        plane = zeros(np.float32, PLANE)
        if mask[channel]:
            if not sample.convolved[channel]:
                conv2_pool_relu(net, sample, channel)
                sample.convolved[channel] = True
            plane = load(sample.pooled2, (channel * PLANE,), PLANE) * scale
        store(sample.features, (channel * PLANE,), plane)
    count = 0
    for feature in range(convnet.FEATURES):
        sample.live[count] = feature
        count += sample.features[feature] != 0  # no branch to mispredict
    sample.live_count[0] = count


@kernel
def fc1_relu_dropout(net: Struct, sample: Struct, scale: np.float32) -> None:
    """Compute the hidden layer from the features, skipping those that are zero."""
    for unit in range(0, UNITS, BLOCK):
        sums = load(net.fc1_bias, (unit,), BLOCK)
        for n in range(sample.live_count[0]):
            feature = sample.live[n]
            weights = load(net.fc1, (feature, unit), BLOCK)
            sums = multiply_add(weights, sample.features[feature], sums)
        factors = load(sample.hidden_mask, (unit,), BLOCK) * scale
        store(sample.hidden, (unit,), relu(sums) * factors)


@kernel
def fc2(net: Struct, sample: Struct) -> None:
    for label in range(CLASSES):
        sums = zeros(np.float32, BLOCK)
        for unit in range(0, UNITS, BLOCK):
            weights = load(net.fc2, (label, unit), BLOCK)
            sums = multiply_add(weights, load(sample.hidden, (unit,), BLOCK), sums)
        sample.logits[label] = total(sums) + net.fc2_bias[label]


@kernel
def cross_entropy(sample: Struct, label: int) -> float:
    largest = np.float64(sample.logits.max())
    normaliser = 0.0
    for other in range(CLASSES):
        normaliser += math.exp(sample.logits[other] - largest)
    return float(largest - sample.logits[label] + math.log(normaliser))


PATCH_ROW = KERNEL * PIXEL  # five neighbouring pixels with all their channels


@kernel
def cross_entropy_backward(sample: Struct, label: int, loss: float, factor: float) -> None:
    """Set d_logits to factor · (softmax − one-hot)."""
    log_normaliser = loss + sample.logits[label]
    for other in range(CLASSES):
        probability = math.exp(sample.logits[other] - log_normaliser)
        sample.d_logits[other] = factor * (probability - (other == label))


@kernel
def fc2_backward(net: Struct, sample: Struct, scale: np.float32) -> None:
    """Backpropagate d_logits to d_hidden, through fc2, dropout and ReLU."""
    for unit in range(0, UNITS, BLOCK):
        sums = zeros(np.float32, BLOCK)
        for label in range(CLASSES):
            sums = multiply_add(load(net.fc2, (label, unit), BLOCK), sample.d_logits[label], sums)
        hidden = load(sample.hidden, (unit,), BLOCK)
        store(sample.d_hidden, (unit,), if_greater(hidden, 0, sums * scale, 0))


@kernel
def fc2_update(net: Struct, sample: Struct) -> None:
    for label in range(CLASSES):
        gradient = sample.d_logits[label]
        net.fc2_bias[label] += gradient
        for unit in range(0, UNITS, BLOCK):
            weights = load(net.fc2, (label, unit), BLOCK)
            hidden = load(sample.hidden, (unit,), BLOCK)
            store(net.fc2, (label, unit), multiply_add(hidden, gradient, weights))


@kernel
def fc1_backward(net: Struct, sample: Struct, scale: np.float32) -> None:
    """Backpropagate d_hidden to d_pooled2, through fc1 and dropout."""
    for n in range(sample.live_count[0]):
        feature = sample.live[n]
        sums = zeros(np.float32, BLOCK)
        for unit in range(0, UNITS, BLOCK):
            weights = load(net.fc1, (feature, unit), BLOCK)
            sums = multiply_add(weights, load(sample.d_hidden, (unit,), BLOCK), sums)
        sample.d_pooled2[feature] = total(sums) * scale


@kernel
def fc1_update(net: Struct, sample: Struct) -> None:
    for unit in range(UNITS):
        net.fc1_bias[unit] += sample.d_hidden[unit]
    for n in range(sample.live_count[0]):
        feature = sample.live[n]
        value = sample.features[feature]
        for unit in range(0, UNITS, BLOCK):
            weights = load(net.fc1, (feature, unit), BLOCK)
            gradient = load(sample.d_hidden, (unit,), BLOCK)
            store(net.fc1, (feature, unit), multiply_add(gradient, value, weights))


@kernel
def winning_patch(y: int, x: int, corner: float) -> tuple[int, int]:
    """The row and column of the input patch that gave the maximum of pooling window (y, x)."""
    return 2 * y + (int(corner) >> 1), 2 * x + (int(corner) & 1)


@kernel
def conv2_source(sample: Struct, feature: int) -> tuple[int, int, int]:
    """Return a feature's conv2 channel, and the row and column in pooled1 of its input patch."""
    y, x = feature % PLANE // SIDE2, feature % SIDE2
    row, column = winning_patch(y, x, sample.corner2[feature])
    return feature // PLANE, row, column


@kernel
def conv2_backward(net: Struct, sample: Struct) -> None:
    """Backpropagate d_pooled2 to d_pooled1, through pooling, conv2 and the first ReLU."""
    for y in range(SIDE1):
        for x in range(SIDE1):
            store(sample.d_pooled1, (y, x, 0), zeros(np.float32, PIXEL))
    for n in range(sample.live_count[0]):
        feature = sample.live[n]
        gradient = sample.d_pooled2[feature]
        channel, row, column = conv2_source(sample, feature)
        for i in range(KERNEL):
            taps = load(net.conv2, (channel, i, 0, 0), PATCH_ROW)
            sums = load(sample.d_pooled1, (row + i, column, 0), PATCH_ROW)
            store(sample.d_pooled1, (row + i, column, 0), multiply_add(taps, gradient, sums))
    for y in range(SIDE1):
        for x in range(SIDE1):
            pooled = load(sample.pooled1, (y, x, 0), PIXEL)
            gradients = load(sample.d_pooled1, (y, x, 0), PIXEL)
            store(sample.d_pooled1, (y, x, 0), if_greater(pooled, 0, gradients, 0))


@kernel
def conv2_update(net: Struct, sample: Struct) -> None:
    for n in range(sample.live_count[0]):
        feature = sample.live[n]
        gradient = sample.d_pooled2[feature]
        channel, row, column = conv2_source(sample, feature)
        net.conv2_bias[channel] += gradient
        for i in range(KERNEL):
            taps = load(net.conv2, (channel, i, 0, 0), PATCH_ROW)
            pixels = load(sample.pooled1, (row + i, column, 0), PATCH_ROW)
            store(net.conv2, (channel, i, 0, 0), multiply_add(pixels, gradient, taps))


@kernel
def conv1_update(net: Struct, sample: Struct) -> None:
    """Update conv1's weights and biases from d_pooled1. Max-pooling picks different pixels in each
    channel, so the SIMD vectors run along a filter's rows and not across channels."""
    for channel in range(convnet.CHANNELS1):
        count = 0
        for y in range(SIDE1):
            for x in range(SIDE1):
                sample.live_windows[count] = y << 4 | x
                count += sample.d_pooled1[y, x, channel] != 0
        bias = np.float32(0)
        r0 = r1 = r2 = r3 = r4 = zeros(np.float32, FILTER_ROW)
        for n in range(count):
            y, x = sample.live_windows[n] >> 4, sample.live_windows[n] & 15
            gradient = sample.d_pooled1[y, x, channel]
            row, column = winning_patch(y, x, sample.corner1[y, x, channel])
            bias += gradient
            r0 = multiply_add(load(sample.image, (row, column), FILTER_ROW), gradient, r0)
            r1 = multiply_add(load(sample.image, (row + 1, column), FILTER_ROW), gradient, r1)
            r2 = multiply_add(load(sample.image, (row + 2, column), FILTER_ROW), gradient, r2)
            r3 = multiply_add(load(sample.image, (row + 3, column), FILTER_ROW), gradient, r3)
            r4 = multiply_add(load(sample.image, (row + 4, column), FILTER_ROW), gradient, r4)
        net.conv1_bias[channel] += bias
        for i, sums in enumerate((r0, r1, r2, r3, r4)):
            store(sample.d_filter_row, (0,), sums)
            for j in range(KERNEL):
                net.conv1[i, j, channel] += sample.d_filter_row[j]
