"""The reference engine: any PyTorch classifier, on any device, by autograd."""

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

EVALUATION_BATCH = 250


class TorchEngine:
    def __init__(self, model: nn.Module, device: str = "cpu") -> None:
        self.device = device
        self.model = model.to(device)
        self.dropouts = [layer for layer in model.modules() if isinstance(layer, GivenDropout)]
        self.dropout_units = sum(layer.units for layer in self.dropouts)

    def train(
        self,
        images: Floats,
        labels: Integers,
        batches: Integers,
        masks: Masks,
        keep: float,
        learning_rate: float,
    ) -> Steps:
        x, y, rows, survivors = (
            torch.as_tensor(array, device=self.device) for array in (images, labels, batches, masks)
        )
        self.model.train()
        steps = [
            self.step(x[batch], y[batch], step_masks, keep, learning_rate)
            for batch, step_masks in zip(rows, survivors, strict=True)
        ]
        return Steps(*(torch.stack(column).cpu().numpy() for column in zip(*steps, strict=True)))

    def step(
        self, x: Tensor, y: Tensor, masks: Tensor, keep: float, learning_rate: float
    ) -> tuple[Tensor, Tensor]:
        kept = torch.arange(len(x), device=self.device)
        if kept_count(len(x), keep) < len(x):
            with torch.no_grad():
                kept = keep_lowest(self.losses(x, y, masks[SCORING_PASS]), keep)
        loss = self.losses(x[kept], y[kept], masks[STEPPING_PASS, kept]).mean()
        self.model.zero_grad()
        torch.autograd.backward(loss)
        with torch.no_grad():
            for parameter in self.model.parameters():
                if parameter.grad is not None:
                    parameter.sub_(parameter.grad, alpha=learning_rate)
        return loss.detach(), kept

    def losses(self, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        start = 0
        for layer in self.dropouts:
            layer.mask = mask[:, start : start + layer.units]
            start += layer.units
        return cross_entropy(self.model(x), y, reduction="none")

    def logits(self, images: Floats) -> Floats:
        self.model.eval()
        with torch.no_grad():
            chunks = torch.split(torch.as_tensor(images, device=self.device), EVALUATION_BATCH)
            return torch.cat([self.model(chunk) for chunk in chunks]).cpu().numpy()

    def weights(self) -> Weights:
        return {name: value.cpu().numpy().copy() for name, value in self.model.state_dict().items()}
