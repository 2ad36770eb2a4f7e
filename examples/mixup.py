"""Mixup (Zhang and others, 2018): train on blends of two samples and of their labels."""

import torch
from torch.nn.functional import cross_entropy

from robust_sgd.networks import Method


class Mixup(Method):
    def __init__(self, task, alpha=1.0):
        super().__init__(task)
        self.alpha = float(alpha)

    def objective(self, networks, batch):
        share = torch.distributions.Beta(self.alpha, self.alpha).sample().item()
        other = torch.randperm(len(batch.labels), device=self.task.device)
        logits = networks[0](share * batch.inputs + (1 - share) * batch.inputs[other])
        own, blended = (cross_entropy(logits, each) for each in (batch.labels, batch.labels[other]))
        return share * own + (1 - share) * blended
