"""The networks as PyTorch modules."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from robust_sgd.networks.convnet import CHANNELS1, CHANNELS2, CLASSES, FEATURES, HIDDEN, KERNEL
from robust_sgd.networks.engine import Weights


class GivenDropout(nn.Module):
    """Dropout of units or whole channels, by a mask that the engine sets before each pass."""

    mask: Tensor

    def __init__(self, units: int, rate: float) -> None:
        super().__init__()
        self.units = units
        self.scale = 1 / (1 - rate)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        mask = self.mask.reshape(*self.mask.shape, *[1] * (x.ndim - 2))
        return x * mask * self.scale


def mnist_convnet(weights: Weights, dropout: float) -> nn.Module:
    """The network of the authors' notebook."""
    model = nn.Sequential(
        OrderedDict(
            conv1=nn.Conv2d(1, CHANNELS1, KERNEL),
            pool1=nn.MaxPool2d(2),
            relu1=nn.ReLU(),
            conv2=nn.Conv2d(CHANNELS1, CHANNELS2, KERNEL),
            drop2=GivenDropout(CHANNELS2, dropout),
            pool2=nn.MaxPool2d(2),
            relu2=nn.ReLU(),
            flatten=nn.Flatten(),
            fc1=nn.Linear(FEATURES, HIDDEN),
            relu3=nn.ReLU(),
            drop3=GivenDropout(HIDDEN, dropout),
            fc2=nn.Linear(HIDDEN, CLASSES),
        )
    )
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return model
