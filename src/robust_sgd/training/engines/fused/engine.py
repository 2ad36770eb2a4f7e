"""The fused engine's Python side. Compiled code checks no bounds, so they are checked here."""

from collections.abc import Sequence

import numpy as np

from robust_sgd.common.simd import aligned_zeros
from robust_sgd.networks.arrays import Floats, Integers, Weights
from robust_sgd.networks.method import Method, selects_in
from robust_sgd.networks.selection import kept_count
from robust_sgd.training.architectures import Blueprint
from robust_sgd.training.convnet import CLASSES, IMAGE, initial_weights
from robust_sgd.training.engines import Steps, weight_name
from robust_sgd.training.engines.fused import hooks, steps
from robust_sgd.training.engines.fused.layout import NETWORK, SAMPLE, as_torch_layout
from robust_sgd.training.epochs import STEPPING_PASS, Epoch, Examples, flipped_and_cropped
from robust_sgd.training.methods.losses import CLIP, Elr, Gce
from robust_sgd.training.methods.mkl import AtRandom, ByLabel, MklSgd


def start(networks: list[Blueprint], *default_settings: object) -> "FusedEngine":
    return FusedEngine([initial_weights(each.rng()) for each in networks], networks[0].dropout)


def checked_images(images: Floats) -> Floats:
    if images.shape[1:] != (1, IMAGE, IMAGE):
        raise ValueError(f"the fused engine takes 1×28×28 images, not {images.shape[1:]}")
    return np.ascontiguousarray(images, np.float32)


def checked_indices(name: str, indices: Integers, limit: int) -> Integers:
    if indices.min() < 0 or indices.max() >= limit:
        raise ValueError(f"{name} must lie between 0 and {limit - 1}")
    return np.ascontiguousarray(indices, np.int64)


def compiled_loss(method: Method, samples: int) -> hooks.Loss:
    method = getattr(method.loss, "__self__", method)  # the loss may be another method's
    if isinstance(method, Elr):
        if method.targets.shape != (samples, CLASSES):
            raise ValueError(f"targets of shape {method.targets.shape} do not fit the examples")
        return hooks.Loss(0.0, method.targets, float(method.strength), float(method.beta), CLIP)
    return hooks.Loss(float(method.q)) if isinstance(method, Gce) else hooks.Loss()


def compiled_selection(method: Method | None) -> hooks.Selection:
    if isinstance(method, ByLabel):
        method.ranking.make_room(CLASSES)
        return hooks.Selection(True, method.ranking.recent)
    return hooks.Selection(isinstance(method, MklSgd) and not isinstance(method, AtRandom))


class FusedEngine:
    def __init__(self, starts: Sequence[Weights], dropout: float) -> None:
        self.scale = np.float32(1 / (1 - dropout))
        self.dropout_units = len(starts) * steps.DROPOUT_UNITS
        self.networks = aligned_zeros((len(starts),), NETWORK)
        self.views = {
            weight_name(number, name): view
            for number, network in enumerate(self.networks)
            for name, view in as_torch_layout(network).items()
        }
        for number, weights in enumerate(starts):
            for name, values in weights.items():
                self.views[weight_name(number, name)][...] = values

    def train(self, method: Method, examples: Examples, epoch: Epoch) -> Steps:
        _, batches, masks, moves = epoch
        images = examples.inputs if moves is None else flipped_and_cropped(examples.inputs, moves)
        count, batch_size = batches.shape
        if masks.shape != (count, 2, batch_size, self.dropout_units):
            raise ValueError(f"masks of shape {masks.shape} do not fit the batches")
        if len(self.networks) > 1:  # two passes with one mask equal co-teaching's single pass
            masks = masks[:, [STEPPING_PASS, STEPPING_PASS]]
        selecting = method if selects_in(method, epoch.number) else None
        keep = selecting.keep if isinstance(selecting, MklSgd) else 1
        losses = np.empty(count, np.float32)
        positions = np.empty((count, kept_count(batch_size, keep)), np.int64)
        logits = np.full((count, batch_size, CLASSES), np.nan, np.float32)
        steps.take_steps(
            self.networks,
            aligned_zeros((len(self.networks) * batch_size,), SAMPLE),
            checked_images(images),
            checked_indices("labels", examples.labels, CLASSES),
            checked_indices("batches", batches, min(map(len, examples))),
            np.ascontiguousarray(masks, np.bool_),
            self.scale,
            float(method.learning_rates[epoch.number]),
            compiled_selection(selecting),
            compiled_loss(method, len(examples.labels)),
            losses,
            positions,
            logits,
        )
        kept = np.zeros(batches.shape, np.bool_)
        np.put_along_axis(kept, positions, True, axis=1)
        return Steps(losses, kept, logits)

    def logits(self, inputs: Floats, rows: Integers | None = None) -> Floats:
        images = checked_images(inputs if rows is None else inputs[rows])
        logits = np.empty((len(images), CLASSES), np.float32)
        no_dropout = np.ones(steps.DROPOUT_UNITS, np.bool_)
        steps.predict(self.networks, aligned_zeros((1,), SAMPLE), images, no_dropout, logits)
        return logits

    def weights(self) -> Weights:
        return {name: view.copy() for name, view in self.views.items()}

    def load(self, weights: Weights) -> None:
        for name, view in self.views.items():
            view[...] = weights[name]
