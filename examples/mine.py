"""A network, a loss, a selection rule and a method for own-code.yaml, and a kind of noise."""

import math

import torch
from torch import nn

from robust_sgd.networks import Method


def network(shape, classes):
    inputs = math.prod(shape)
    layers = nn.Linear(inputs, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, classes)
    return nn.Sequential(nn.Flatten(), *layers)


def loss(logits, labels):
    """The mean absolute error, which no single wrong label can make large."""
    return 2 * (1 - logits.softmax(dim=1).gather(1, labels[:, None]).flatten())


def choose(losses, labels):
    """The samples whose loss is at most the batch's mean."""
    return (losses <= losses.mean()).nonzero().flatten()


class Bootstrap(Method):
    """Mixes each label with the sample's averaged past predictions."""

    def __init__(self, task, trust=0.5):
        super().__init__(task)
        self.trust = trust
        self.past = torch.zeros(len(task.labels), task.classes, device=task.device)

    def loss(self, logits, batch):
        self.past[batch.indices] = 0.7 * self.past[batch.indices] + 0.3 * logits.detach().softmax(1)
        labels = nn.functional.one_hot(batch.labels, self.task.classes)
        targets = self.trust * labels + (1 - self.trust) * self.past[batch.indices]
        return -(targets * logits.log_softmax(1)).sum(1)

    def end_epoch(self, network):
        of_the_label = self.past[range(len(self.past)), self.task.labels]
        self.suspicion = self.past.max(1).values - of_the_label


def corrupt(inputs, labels, eps, rng):
    """Gives the brightest images, a share eps of all, a label at random."""
    brightness = inputs.reshape(len(inputs), -1).mean(axis=1)
    brightest = brightness.argsort()[::-1][: round(eps * len(labels))]
    labels[brightest] = rng.choice(labels, len(brightest))
    return labels
