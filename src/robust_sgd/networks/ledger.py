"""What backward passes did, before a trainer unscales, averages or clips the gradients."""

import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.hooks import RemovableHandle


def at_least_single(values: Tensor) -> Tensor:
    """Sums and squares would overflow half precision."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


class Ledger:
    """The sums of the watched losses and of their gradients, both at the scale a trainer gave them.

    They last as long as the parameters' own gradients do, or until the next step.
    """

    def __init__(self) -> None:
        self.hooks: dict[Tensor, RemovableHandle] = {}
        self.gradients: dict[Tensor, Tensor] = {}
        self.totals: Tensor | None = None
        """Σ scale·loss and Σ scale, where a loss's scale is the gradient that reached it."""
        self.is_between_passes = False
        self.has_seen_all = True
        """No gradient was there before its parameter was followed."""
        self.earlier: set[Tensor] = set()
        """The parameters that have had no gradient since one from before the closure began."""
        self.carried_over: list[Tensor] = []
        self.latest: weakref.ref[Tensor] | None = None

    def follow(self, parameters: Iterable[Tensor]) -> None:
        for each in parameters:
            if each.requires_grad and each not in self.hooks:
                self.has_seen_all &= each.grad is None
                hook = partial(self.add_gradient, each)
                self.hooks[each] = each.register_hook(hook)  # type: ignore[no-untyped-call]

    def stop(self) -> None:
        while self.hooks:
            self.hooks.popitem()[1].remove()
        self.has_seen_all = False

    def watch(self, loss: Tensor) -> None:
        if self.latest is None or self.latest() is not loss:
            value = at_least_single(loss.detach()).clone()  # a trainer may divide it in place
            loss.register_hook(partial(self.add_loss, value))  # type: ignore[no-untyped-call]
            self.latest = weakref.ref(loss)

    def add_gradient(self, parameter: Tensor, gradient: Tensor | None) -> None:
        if gradient is None:
            return
        total = at_least_single(gradient.detach().to_dense()).clone()
        if parameter in self.gradients and parameter.grad is not None:
            counts = is_in_place([parameter])
            total += torch.where(counts, self.gradients[parameter], 0)
            if parameter in self.earlier:
                self.carried_over.append(counts)
        self.gradients[parameter] = total
        self.earlier.discard(parameter)
        self.is_between_passes = True

    def begin_closure(self) -> None:
        self.earlier, self.carried_over = set(self.gradients), []

    def added_to_earlier(self) -> bool:
        """Whether the closure's backward pass added to a gradient from before it."""
        return any(self.carried_over)

    def add_loss(self, value: Tensor, scale: Tensor) -> None:
        scale = at_least_single(scale.detach())
        totals = torch.stack([(scale * value).sum(), scale.sum()])
        if self.is_between_passes:
            self.forget_what_was_zeroed()
        self.totals = totals if self.totals is None else self.totals + totals
        self.is_between_passes = False

    def forget_what_was_zeroed(self) -> None:
        """Zeroing the gradients discards a batch, as after an overflow in mixed precision."""
        if all(each.grad is None for each in self.gradients):
            self.clear()
        elif self.totals is not None:
            counts = is_in_place(self.gradients).to(self.totals.device)
            self.totals = torch.where(counts, self.totals, 0)

    def slope(self, directions: Mapping[Tensor, Tensor]) -> Tensor:
        """The inner product of the noted gradient with the directions."""
        pairs = ((self.gradients.get(each), way.to_dense()) for each, way in directions.items())
        parts = [
            (noted.conj() * way).sum().real if noted is not None else way.new_zeros(()).real
            for noted, way in pairs
        ]
        return torch.stack([each.to(parts[0].device) for each in parts]).sum()

    def clear(self) -> None:
        self.gradients, self.totals = {}, None


def is_in_place(parameters: Iterable[Any]) -> Tensor:
    """Whether any has a gradient other than zero. The answer stays on the device."""
    flags = [each.grad.to_dense().any() for each in parameters if each.grad is not None]
    return torch.stack([each.to(flags[0].device) for each in flags]).any()
