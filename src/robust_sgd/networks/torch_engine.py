"""The reference engine: any PyTorch classifier, on any device, by autograd."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from robust_sgd.networks.architectures import GivenDropout
from robust_sgd.networks.engine import (
    SCORING_PASS,
    STEPPING_PASS,
    Floats,
    Integers,
    Masks,
    Steps,
    Weights,
)
from robust_sgd.networks.selection import keep_lowest, kept_count
from robust_sgd.networks.truncated import Truncated

EVALUATION_BATCH = {"cpu": 50, "cuda": 500}  # on a CPU, few enough to stay in the cache


class TorchEngine:
    def __init__(self, model: nn.Module, device: str = "cpu", truncated: bool = False) -> None:
        self.device = torch.device(device)
        self.model = model.to(device)
        self.optimiser = (Truncated if truncated else torch.optim.SGD)(model.parameters(), lr=0)
        self.dropouts = [layer for layer in model.modules() if isinstance(layer, GivenDropout)]
        self.dropout_units = sum(layer.units for layer in self.dropouts)
        self.norms = [
            each for each in model.modules() if getattr(each, "track_running_stats", False)
        ]
        self.uploaded: dict[int, tuple[np.ndarray, Tensor]] = {}

    def resident(self, array: np.ndarray) -> Tensor:
        """A data set on the device, where it stays. Holding the array keeps its id unique."""
        if id(array) not in self.uploaded:
            self.uploaded[id(array)] = array, torch.as_tensor(array, device=self.device)
        return self.uploaded[id(array)][1]

    def train(
        self,
        images: Floats,
        labels: Integers,
        batches: Integers,
        masks: Masks,
        keep: float,
        learning_rate: float,
    ) -> Steps:
        loss, kept = self.enqueue(images, labels, batches, masks, keep, learning_rate)
        return Steps(loss.cpu().numpy(), kept.cpu().numpy())

    def enqueue(
        self,
        images: Floats,
        labels: Integers,
        batches: Integers,
        masks: Masks,
        keep: float,
        learning_rate: float,
    ) -> tuple[Tensor, Tensor]:
        """All the steps, without reading any value back, so that the host never waits."""
        x, y = self.resident(images), self.resident(labels)
        rows, survivors = (torch.as_tensor(each, device=self.device) for each in (batches, masks))
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.model.train()
        losses = x.new_empty(len(rows))
        kept = rows.new_empty(len(rows), kept_count(rows.shape[1], keep))
        for step, batch in enumerate(rows):
            losses[step], kept[step] = self.step(x[batch], y[batch], survivors[step], keep)
        return losses, kept

    def step(self, x: Tensor, y: Tensor, masks: Tensor, keep: float) -> tuple[Tensor, Tensor]:
        kept = torch.arange(len(x), device=self.device)
        if kept_count(len(x), keep) < len(x):
            with torch.no_grad(), self.running_statistics_held():
                kept = keep_lowest(self.losses(x, y, masks[SCORING_PASS]), keep)
        loss = self.losses(x[kept], y[kept], masks[STEPPING_PASS, kept]).mean()
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        self.optimiser.step(lambda: loss)
        return loss.detach(), kept

    @contextmanager
    def running_statistics_held(self) -> Iterator[None]:
        """BatchNorm still normalises by the batch, but rejected samples leave no trace in it."""
        for norm in self.norms:
            norm.track_running_stats = False  # type: ignore[assignment]
        try:
            yield
        finally:
            for norm in self.norms:
                norm.track_running_stats = True  # type: ignore[assignment]

    def losses(self, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        start = 0
        for layer in self.dropouts:
            layer.mask = mask[:, start : start + layer.units]
            start += layer.units
        return cross_entropy(self.model(x), y, reduction="none")

    def logits(self, images: Floats) -> Floats:
        self.model.eval()
        with torch.no_grad():
            chunks = torch.split(self.resident(images), EVALUATION_BATCH[self.device.type])
            return torch.cat([self.model(chunk) for chunk in chunks]).cpu().numpy()

    def weights(self) -> Weights:
        return {name: value.cpu().numpy().copy() for name, value in self.model.state_dict().items()}
