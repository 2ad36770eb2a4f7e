"""The compiled training and prediction loops. A step does what `Method.objective` defines."""

import numpy as np

from robust_sgd.common.compiling import entry_point, kernel
from robust_sgd.common.simd import load, store
from robust_sgd.networks.arrays import Floats, Integers, Masks
from robust_sgd.training.convnet import CHANNELS2, CLASSES, HIDDEN, IMAGE
from robust_sgd.training.engines.fused import hooks, layers
from robust_sgd.training.engines.fused.layout import Struct, Structs
from robust_sgd.training.epochs import SCORING_PASS, STEPPING_PASS

DROPOUT_UNITS = CHANNELS2 + HIDDEN


@kernel
def begin_sample(net: Struct, sample: Struct, images: Floats, index: int) -> None:
    """Copy image `index` into `sample` and run conv1. No dropout precedes conv1, so the forward
    passes for selection and for the gradient step can both use the result."""
    for row in range(IMAGE):
        store(sample.image, (row, 0), load(images, (index, 0, row, 0), IMAGE))
    layers.conv1_pool_relu(net, sample)
    sample.convolved[:] = False


@kernel
def forward_pass(net: Struct, sample: Struct, mask: Masks, scale: np.float32) -> None:
    for unit in range(HIDDEN):
        sample.hidden_mask[unit] = mask[CHANNELS2 + unit]
    layers.conv2_dropout(net, sample, mask, scale)
    layers.fc1_relu_dropout(net, sample, scale)
    layers.fc2(net, sample)


@kernel
def backward_pass(net: Struct, sample: Struct, scale: np.float32) -> None:
    layers.fc2_backward(net, sample, scale)
    layers.fc1_backward(net, sample, scale)
    layers.conv2_backward(net, sample)
    # Nothing reads conv1 again in this step, so update it while its gradient is in the cache.
    layers.conv1_update(net, sample)


@kernel
def update_weights(net: Struct, sample: Struct) -> None:
    layers.fc2_update(net, sample)
    layers.fc1_update(net, sample)
    layers.conv2_update(net, sample)


@kernel
def select(
    net: Struct,
    samples: Structs,
    images: Floats,
    labels: Integers,
    batch: Integers,
    masks: Masks,
    scale: np.float32,
    selection: hooks.Selection,
    scores: Floats,
    kept: Integers,
) -> None:
    """Fill `kept` with the batch positions of the samples to train on. `scores` is scratch."""
    losses, ranks = scores[0], scores[1]
    for position, index in enumerate(batch):
        begin_sample(net, samples[position], images, index)
        losses[position] = ranks[position] = 0
        if selection.by_loss:
            forward_pass(net, samples[position], masks[position], scale)
            loss = layers.cross_entropy(samples[position], labels[index])
            losses[position] = np.inf if np.isnan(loss) else loss
    if len(selection.recent):
        hooks.rank_by_label(losses, labels[batch], selection.recent, ranks)
    hooks.keep_lowest(ranks, losses, kept)


@kernel
def descend(
    net: Struct,
    samples: Structs,
    labels: Integers,
    batch: Integers,
    masks: Masks,
    scale: np.float32,
    learning_rate: float,
    loss: hooks.Loss,
    kept: Integers,
) -> float:
    """Step on the kept samples, and return their mean loss."""
    summed_loss, factor = 0.0, -learning_rate / len(kept)
    for position in kept:
        sample, index = samples[position], batch[position]
        forward_pass(net, sample, masks[position], scale)
        summed_loss += hooks.loss_backward(sample, labels[index], index, loss, factor)
        backward_pass(net, sample, scale)
    for position in kept:
        update_weights(net, samples[position])
    return summed_loss / len(kept)


@kernel
def copy_logits(samples: Structs, logits: Floats) -> None:
    for position in range(len(logits)):
        for label in range(CLASSES):
            logits[position, label] = samples[position].logits[label]


@entry_point("training")
def take_steps(
    networks: Structs,
    samples: Structs,
    images: Floats,
    labels: Integers,
    batches: Integers,
    masks: Masks,
    scale: np.float32,
    learning_rate: float,
    selection: hooks.Selection,
    loss: hooks.Loss,
    losses: Floats,
    kept: Integers,
    logits: Floats,
) -> None:
    """Take a step for each batch, and fill `losses`, `kept` and `logits` for the first network."""
    count, batch_size = len(networks), batches.shape[1]
    scores = np.empty((2, batch_size), np.float32)
    choices = np.empty((count, kept.shape[1]), np.int64)
    own_samples = samples.reshape((count, batch_size))
    own_masks = masks.reshape((len(batches), 2, batch_size, count, DROPOUT_UNITS))
    for step, batch in enumerate(batches):
        for n in range(count):
            net, work, mask = networks[n], own_samples[n], own_masks[step, SCORING_PASS, :, n]
            select(net, work, images, labels, batch, mask, scale, selection, scores, choices[n])
        if selection.by_loss:
            copy_logits(own_samples[0], logits[step])
        for n in range(count):
            net, work, mask = networks[n], own_samples[n], own_masks[step, STEPPING_PASS, :, n]
            chosen = choices[count - 1 - n]  # its peer's choice, or without a peer its own
            mean = descend(net, work, labels, batch, mask, scale, learning_rate, loss, chosen)
            if n == 0:
                losses[step] = mean
                for place, position in enumerate(chosen):
                    kept[step, place] = position
        if not selection.by_loss:  # then the first samples were kept, and only they had a pass
            copy_logits(own_samples[0], logits[step, : kept.shape[1]])


@entry_point("training")
def predict(nets: Structs, samples: Structs, images: Floats, mask: Masks, logits: Floats) -> None:
    net, sample = nets[0], samples[0]
    for index in range(len(images)):
        begin_sample(net, sample, images, index)
        forward_pass(net, sample, mask, np.float32(1))
        for label in range(CLASSES):
            logits[index, label] = sample.logits[label]
