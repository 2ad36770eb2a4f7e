"""Replace each label that the network confidently contradicts by the network's own guess."""

import torch
from torch.nn.functional import cross_entropy

from robust_sgd.networks import Method


class Relabel(Method):
    def __init__(self, task, confidence=0.5):
        super().__init__(task)
        self.confidence = confidence
        self.given = torch.tensor(task.labels, device=task.device)
        self.labels = self.given.clone()  # task.labels is read-only

    def loss(self, logits, batch):
        return cross_entropy(logits, self.labels[batch.indices], reduction="none")

    def end_epoch(self, network):
        chance, guess = torch.tensor(network.logits, device=self.task.device).softmax(1).max(1)
        self.labels = torch.where(chance > self.confidence, guess, self.given)
        self.suspicion = chance * (self.labels != self.given)
