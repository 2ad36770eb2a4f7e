"""Epochs by autograd, for any PyTorch classifier on any device."""

import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from robust_sgd.datasets.examples import Examples
from robust_sgd.networks.arrays import Floats, Integers, Masks
from robust_sgd.networks.autograd.learner import Learner
from robust_sgd.networks.batch_scoring import scoring
from robust_sgd.networks.engine import (
    SCORING_PASS,
    STEPPING_PASS,
    Rule,
    Steps,
    Weights,
    join_weights,
    split_weights,
)
from robust_sgd.networks.method import Batch

EVALUATION_BATCH = {"cpu": 50, "cuda": 500}  # on a CPU, few enough to stay in the cache
MOST_RESIDENT = 4
"""Training inputs, labels and test inputs, and the augmented inputs of one epoch."""


class FirstPass(NamedTuple):
    """One network's pass over a whole batch."""

    logits: Tensor
    losses: Tensor
    chosen: Tensor


def first_pass(learner: Learner, x: Tensor, masks: Tensor, batch: Batch, rule: Rule) -> FirstPass:
    """Unless the step descends these very losses, it leaves no trace in the network."""
    with nullcontext() if batch.stepping else scoring(learner.network):
        logits = learner.forward(x, masks[STEPPING_PASS if batch.stepping else SCORING_PASS])
        losses = rule.loss_from.loss(logits, batch)
        if rule.select_from:
            chosen = rule.select_from.select(losses.detach(), batch)
        else:
            chosen = torch.arange(len(x), device=x.device)
    return FirstPass(logits.detach(), losses, chosen)


class TorchEngine:
    def __init__(self, networks: Sequence[nn.Module], device: str = "cpu") -> None:
        self.device = torch.device(device)
        self.learners = [Learner(network.to(device)) for network in networks]
        self.network = networks[0]
        self.dropout_units = sum(learner.dropout_units for learner in self.learners)
        self.uploaded: dict[int, tuple[np.ndarray, Tensor]] = {}

    def resident(self, array: np.ndarray) -> Tensor:
        """A data set on the device, where it stays. Holding the array keeps its id unique."""
        held = self.uploaded.pop(id(array), None)
        self.uploaded[id(array)] = held or (array, torch.as_tensor(array, device=self.device))
        if len(self.uploaded) > MOST_RESIDENT:
            del self.uploaded[next(iter(self.uploaded))]  # the one unused for longest
        return self.uploaded[id(array)][1]

    def train(
        self, examples: Examples, batches: Integers, masks: Masks, rule: Rule, learning_rate: float
    ) -> Steps:
        # A user's code may draw, as nn.Dropout does. The batches differ by seed and by epoch.
        torch.manual_seed(zlib.crc32(batches.tobytes()))
        taken = self.enqueue(examples, batches, masks, rule, learning_rate)
        return Steps(*(each.cpu().numpy() for each in taken))

    def enqueue(
        self, examples: Examples, batches: Integers, masks: Masks, rule: Rule, learning_rate: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """All the steps, without reading any value back, so that the host never waits."""
        x, y = map(self.resident, examples)
        rows, survivors = (torch.as_tensor(each, device=self.device) for each in (batches, masks))
        for learner in self.learners:
            learner.begin_epoch(rule, learning_rate)
        losses, kept = x.new_empty(len(rows)), torch.zeros_like(rows, dtype=torch.bool)
        logits = []
        for step, indices in enumerate(rows):
            batch = Batch(y[indices], indices, rule.epoch)
            losses[step], chosen, outputs = self.step(x[indices], survivors[step], batch, rule)
            kept[step].index_fill_(0, chosen, True)
            logits.append(outputs)
        return losses, kept, torch.stack(logits).float()

    def step(
        self, x: Tensor, masks: Tensor, batch: Batch, rule: Rule
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the first network's loss, the samples that it stepped on, and its outputs."""
        shares = torch.split(masks, [learner.dropout_units for learner in self.learners], dim=-1)
        learners = list(zip(self.learners, shares, strict=True))
        batch = batch._replace(stepping=rule.one_pass or not rule.select_from)
        passes = [first_pass(learner, x, own, batch, rule) for learner, own in learners]
        steps = []
        for (learner, own), first, peers in zip(learners, passes, reversed(passes), strict=True):
            chosen = peers.chosen  # without a peer, its own choice
            if not len(chosen):
                loss = x.new_zeros(())
            elif batch.stepping:
                loss = learner.descend(first.losses[chosen].mean())
            else:
                logits = learner.forward(x[chosen], own[STEPPING_PASS, chosen])
                kept = Batch(batch.labels[chosen], batch.indices[chosen], batch.epoch)
                loss = learner.descend(rule.loss_from.loss(logits, kept).mean())
            steps.append((loss, chosen, first.logits))
        return steps[0]

    def logits(self, inputs: Floats, rows: Integers | None = None) -> Floats:
        self.network.eval()
        x = self.resident(inputs)
        with torch.no_grad():
            chunks = torch.split(x if rows is None else x[rows], EVALUATION_BATCH[self.device.type])
            return torch.cat([self.network(chunk) for chunk in chunks]).cpu().numpy()

    def weights(self) -> Weights:
        return join_weights([learner.weights() for learner in self.learners])

    def load(self, weights: Weights) -> None:
        for learner, own in zip(self.learners, split_weights(weights), strict=True):
            learner.load(own)
