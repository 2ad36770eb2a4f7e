"""The fused engine's Python side. Compiled code checks no bounds, so they are checked here."""

import numpy as np

from robust_sgd.networks.convnet import CLASSES, IMAGE
from robust_sgd.networks.engine import Floats, Integers, Masks, Steps, Weights
from robust_sgd.networks.fused import steps
from robust_sgd.networks.fused.layout import NETWORK, SAMPLE, aligned_zeros, as_torch_layout
from robust_sgd.networks.selection import kept_count


def checked_images(images: Floats) -> Floats:
    if images.shape[1:] != (1, IMAGE, IMAGE):
        raise ValueError(f"the fused engine takes 1×28×28 images, not {images.shape[1:]}")
    return np.ascontiguousarray(images, np.float32)


def checked_indices(name: str, indices: Integers, limit: int) -> Integers:
    if indices.min() < 0 or indices.max() >= limit:
        raise ValueError(f"{name} must lie between 0 and {limit - 1}")
    return np.ascontiguousarray(indices, np.int64)


class FusedEngine:
    dropout_units = steps.DROPOUT_UNITS

    def __init__(self, weights: Weights, dropout: float) -> None:
        self.scale = np.float32(1 / (1 - dropout))
        self.network = aligned_zeros(1, NETWORK)
        for name, view in as_torch_layout(self.network).items():
            view[...] = weights[name]

    def train(
        self,
        images: Floats,
        labels: Integers,
        batches: Integers,
        masks: Masks,
        keep: float,
        learning_rate: float,
    ) -> Steps:
        count, batch_size = batches.shape
        if masks.shape != (count, 2, batch_size, self.dropout_units):
            raise ValueError(f"masks of shape {masks.shape} do not fit the batches")
        taken = Steps(
            loss=np.empty(count, np.float32),
            kept=np.empty((count, kept_count(batch_size, keep)), np.int64),
        )
        steps.train(
            self.network,
            aligned_zeros(batch_size, SAMPLE),
            checked_images(images),
            checked_indices("labels", labels, CLASSES),
            checked_indices("batches", batches, min(len(images), len(labels))),
            np.ascontiguousarray(masks, np.bool_),
            self.scale,
            float(learning_rate),
            *taken,
        )
        return taken

    def logits(self, images: Floats) -> Floats:
        logits = np.empty((len(images), CLASSES), np.float32)
        no_dropout = np.ones(self.dropout_units, np.bool_)
        sample = aligned_zeros(1, SAMPLE)
        steps.predict(self.network, sample, checked_images(images), no_dropout, logits)
        return logits

    def weights(self) -> Weights:
        return {name: view.copy() for name, view in as_torch_layout(self.network).items()}
