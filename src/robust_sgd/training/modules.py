"""The networks as PyTorch modules."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from robust_sgd.training import convnet as paper
from robust_sgd.training.architectures import GROUPS, Blueprint
from robust_sgd.training.convnet import CHANNELS1, CHANNELS2, HIDDEN, KERNEL

Norm = Callable[[int], nn.Module]


class GivenDropout(nn.Module):
    """Dropout of units or whole channels, by a mask that the engine sets for the next pass.

    A method's own `objective` may make further passes, for which this layer draws masks itself.
    """

    def __init__(self, units: int, rate: float) -> None:
        super().__init__()
        self.units, self.rate = units, rate
        self.mask: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        mask, self.mask = self.mask, None
        if mask is None or len(mask) != len(x):
            mask = torch.rand(len(x), self.units, device=x.device) >= self.rate
        return x * mask.reshape(*mask.shape, *[1] * (x.ndim - 2)) * (1 / (1 - self.rate))


def convnet(blueprint: Blueprint) -> nn.Module:
    """The network of the MKL-SGD authors' notebook: two convolutions and two linear layers."""
    (channels, *sides), dropout = blueprint.shape, blueprint.dropout
    model = nn.Sequential(
        OrderedDict(
            conv1=nn.Conv2d(channels, CHANNELS1, KERNEL),
            pool1=nn.MaxPool2d(2),
            relu1=nn.ReLU(),
            conv2=nn.Conv2d(CHANNELS1, CHANNELS2, KERNEL),
            drop2=GivenDropout(CHANNELS2, dropout),
            pool2=nn.MaxPool2d(2),
            relu2=nn.ReLU(),
            flatten=nn.Flatten(),
            fc1=nn.Linear(paper.feature_count(*sides), HIDDEN),
            relu3=nn.ReLU(),
            drop3=GivenDropout(HIDDEN, dropout),
            fc2=nn.Linear(HIDDEN, blueprint.classes),
        )
    )
    weights = paper.initial_weights(blueprint.rng(), blueprint.shape, blueprint.classes)
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return model


def convolution_and_norm(
    inputs: int, outputs: int, kernel: int, stride: int, norm: Norm = nn.BatchNorm2d
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, norm(outputs))


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = convolution_and_norm(inputs, outputs, 3, stride)
        self.second = convolution_and_norm(outputs, outputs, 3, 1)
        fits = (inputs, stride) == (outputs, 1)
        self.shortcut = nn.Identity() if fits else convolution_and_norm(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.second(self.first(x).relu()) + self.shortcut(x))


def resnet18(blueprint: Blueprint, original_stem: bool = False) -> nn.Module:
    """The ResNet-18 of He et al. For small images it has a 3×3 stem and no max-pool."""
    channels, width = blueprint.shape[0], blueprint.width
    if original_stem:
        layers = [convolution_and_norm(channels, width, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    else:
        layers = [convolution_and_norm(channels, width, 3, 1), nn.ReLU()]
    channels = width
    for stage, stride in enumerate((1, 2, 2, 2)):
        wider = width * 2**stage
        layers += [ResidualBlock(channels, wider, stride), ResidualBlock(wider, wider, 1)]
        channels = wider
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, blueprint.classes)
    return nn.Sequential(*layers, *head)


resnet18_7x7 = partial(resnet18, original_stem=True)


def resnet18_torchvision(blueprint: Blueprint) -> nn.Module:
    """ResNet-18 with the 7×7 stem and torchvision's initial weights, less those that never act."""
    network = resnet18_7x7(blueprint)
    convolutions = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
    for each in convolutions:
        nn.init.kaiming_normal_(each.weight, mode="fan_out", nonlinearity="relu")
    hooks = [each.register_forward_pre_hook(drop_dead_taps) for each in convolutions]
    with torch.no_grad():
        network.eval()(torch.zeros(1, *blueprint.shape))
    for hook in hooks:
        hook.remove()
    return network.train()


def drop_dead_taps(convolution: nn.Conv2d, inputs: tuple[Tensor]) -> None:
    """If a convolution makes a single pixel of these inputs, drop the taps that meet only padding.

    Its function stays the same. On 32×32 images, that is 7 of ResNet-18's 11.2 million weights.
    """
    (rows, columns), first = inputs[0].shape[2:], int(convolution.padding[0])
    if max(rows, columns) <= convolution.stride[0]:
        live = convolution.weight[..., first : first + rows, first : first + columns]
        convolution.weight = nn.Parameter(live.clone(memory_format=torch.contiguous_format))
        convolution.kernel_size, convolution.padding = tuple(live.shape[2:]), (0, 0)


def convnet5(blueprint: Blueprint, norm: Norm = nn.BatchNorm2d) -> nn.Module:
    """Five 3×3 convolutions with a norm and ReLU, global average pooling and a linear layer."""
    layers: list[nn.Module] = []
    channels, width = blueprint.shape[0], blueprint.width
    for multiple, stride in ((1, 2), (2, 2), (2, 1), (4, 2), (4, 1)):
        layers += [convolution_and_norm(channels, multiple * width, 3, stride, norm), nn.ReLU()]
        channels = multiple * width
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, blueprint.classes)
    network = nn.Sequential(*layers, *head)
    # Convolutions on a CPU are faster in the channels-last memory format.
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


convnet5_groupnorm = partial(convnet5, norm=partial(nn.GroupNorm, GROUPS))


def mlp(blueprint: Blueprint) -> nn.Module:
    _, shape, classes, width, dropout, *_ = blueprint

    def hidden_layer(inputs: int) -> list[nn.Module]:
        return [nn.Linear(inputs, width), nn.ReLU(), GivenDropout(width, dropout)]

    hidden = [*hidden_layer(math.prod(shape)), *hidden_layer(width)]
    return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(width, classes))
