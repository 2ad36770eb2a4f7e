"""Parameters for each sample that absorb its wrong label, as in SOP (Liu and others, 2022)."""

import torch
from torch.nn.functional import one_hot

from robust_sgd.networks import Method


class Sop(Method):
    def __init__(self, task, rate=1.0):
        super().__init__(task)
        self.u = torch.nn.Parameter(torch.full((len(task.labels),), 0.01, device=task.device))
        self.optimiser = torch.optim.SGD([self.u], rate)  # without it, u takes the network's

    def loss(self, logits, batch):
        labels = one_hot(batch.labels, self.task.classes)
        explained = logits.softmax(1) + self.u[batch.indices, None].square().clamp(max=1) * labels
        return explained.sum(1).log() - (explained * labels).sum(1).clamp(min=1e-4).log()

    def end_epoch(self, network):
        self.suspicion = self.u.square() - 0.25
