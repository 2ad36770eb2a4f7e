"""Record losses and gradients in backward passes, before a trainer unscales, averages or clips."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import Node, get_gradient_edge, register_multi_grad_hook
from torch.nn.parameter import is_lazy
from torch.utils.hooks import RemovableHandle


def at_least_single(values: Tensor) -> Tensor:
    """Promote a tensor to at least float32, since sums and squares overflow half precision."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


class Ledger:
    """Running sums of the losses passed to `watch` and of their gradients, with any loss scaling.

    Once a loss is watched, a backward pass counts only if it accumulates into a parameter's
    `.grad`, which `torch.autograd.grad` never does. The sums are reset when the parameters'
    gradients are zeroed, and at the next step.
    """

    def __init__(self) -> None:
        self.hooks: dict[Tensor, RemovableHandle] = {}
        self.node_hooks: dict[Node, RemovableHandle] = {}
        self.has_seen_all = True
        """Whether every parameter got its hook before its first gradient was computed."""
        self.earlier: set[Tensor] = set()
        """The parameters whose latest gradient dates from before the current closure began."""
        self.carried_over: list[Tensor] = []
        self.gradients: dict[Tensor, Tensor] = {}
        self.spare: dict[Tensor, Tensor] = {}
        """The last step's copies on a CPU, where new memory takes longer to get than to fill."""
        self.totals: Tensor | None = None
        """Σ scale·loss and Σ scale, where a loss's scale is the gradient that reached it."""
        self.watched: list[weakref.ref[Tensor]] = []
        self.watch_of_passes: RemovableHandle | None = None
        self.pending_losses: dict[int, Tensor] = {}
        self.pending_gradients: dict[Tensor, Tensor] = {}

    def follow(self, parameters: Iterable[Any]) -> None:
        for each in parameters:
            if each.requires_grad and not is_lazy(each) and each not in self.hooks:
                self.has_seen_all &= each.grad is None
                self.hooks[each] = first_hook(each, partial(self.note_gradient, each))

    def stop(self) -> None:
        while self.hooks:
            self.hooks.popitem()[1].remove()
        self.clear()
        self.has_seen_all, self.spare = False, {}

    def watch(self, loss: Any) -> None:
        for parameter in (each for each in self.hooks if each.requires_grad):
            if (node := get_gradient_edge(parameter).node) not in self.node_hooks:
                self.node_hooks[node] = node.register_prehook(partial(self.add_gradient, parameter))
        self.pending_losses.clear()  # their backward pass has ended without adding a gradient
        alive = {n: each for n, ref in enumerate(self.watched) if (each := ref()) is not None}
        if not any(each is loss for each in alive.values()):
            value = at_least_single(loss.detach()).clone()  # a trainer may divide it in place
            node, output, *_ = get_gradient_edge(loss)
            node.register_prehook(partial(self.note_loss, len(self.watched), value, output))
            alive[len(self.watched)] = loss
            self.watched.append(weakref.ref(loss))
        if self.watch_of_passes:
            self.watch_of_passes.remove()
        begin = partial(self.begin_pass, list(alive))
        self.watch_of_passes = register_multi_grad_hook(list(alive.values()), begin, mode="any")

    def begin_pass(self, numbers: list[int], scale: Tensor) -> None:
        """Start a backward pass by dropping the pending values of the watched losses `numbers`. A
        value that is still pending comes from an earlier pass that changed no `.grad`."""
        for number in numbers:
            self.pending_losses.pop(number, None)

    def note_loss(self, number: int, value: Tensor, output: int, scales: Sequence[Any]) -> None:
        if scales[output] is not None:
            scale = at_least_single(scales[output].detach())
            self.pending_losses[number] = torch.stack([(scale * value).sum(), scale.sum()])

    def note_gradient(self, parameter: Tensor, gradient: Tensor | None) -> None:
        if gradient is not None:
            spare = self.spare.pop(parameter, None)
            self.pending_gradients[parameter] = dense_copy(gradient, spare)
        if not self.node_hooks:
            self.add_gradient(parameter, [gradient])

    def add_gradient(self, parameter: Tensor, gradients: Sequence[Tensor | None]) -> None:
        if gradients[0] is None:
            return
        if self.pending_losses:
            self.forget_what_was_zeroed()
            if self.totals is None:  # the gradients so far came from no watched loss
                self.gradients = {}
        while self.pending_losses:
            _, sums = self.pending_losses.popitem()
            self.totals = sums if self.totals is None else sums + self.totals
        # Swapping a parameter's data disables its hooks: ours, and any that changes the gradient.
        noted = self.pending_gradients.pop(parameter, None)
        total = dense_copy(gradients[0]) if noted is None else noted
        if parameter in self.gradients and parameter.grad is not None:
            counts = is_in_place([parameter])
            total += torch.where(counts, self.gradients[parameter], 0)
            if parameter in self.earlier:
                self.carried_over.append(counts)
        self.gradients[parameter] = total
        self.earlier.discard(parameter)

    def begin_closure(self) -> None:
        self.earlier, self.carried_over = set(self.gradients), []

    def added_to_earlier(self) -> bool:
        """Whether the closure accumulated onto a gradient that existed before the closure ran."""
        return any(self.carried_over)

    def forget_what_was_zeroed(self) -> None:
        """Reset the sums if the gradients were zeroed, as after a mixed-precision overflow."""
        if all(each.grad is None for each in self.gradients):
            self.gradients, self.totals = {}, None
        elif self.totals is not None:
            counts = is_in_place(self.gradients).to(self.totals.device)
            self.totals = torch.where(counts, self.totals, 0)

    def slope(self, directions: Mapping[Tensor, Tensor]) -> Tensor:
        """The inner product of the recorded gradient with the directions, over all parameters."""
        pairs = ((self.gradients.get(each), way.to_dense()) for each, way in directions.items())
        parts = [way.new_zeros(()).real if own is None else inner(own, way) for own, way in pairs]
        return torch.stack([each.to(parts[0].device) for each in parts]).sum()

    def clear(self) -> None:
        while self.node_hooks:  # a node that is kept would keep its parameter's old shape
            self.node_hooks.popitem()[1].remove()
        self.spare = {owner: each for owner, each in self.gradients.items() if each.is_cpu}
        self.gradients, self.totals, self.watched = {}, None, []
        self.pending_losses, self.pending_gradients = {}, {}


def first_hook(parameter: Any, hook: Any) -> RemovableHandle:
    """Register a hook that runs before the parameter's others, which may clip the gradient."""
    handle: RemovableHandle = parameter.register_hook(hook)
    hooks = handle.hooks_dict_ref() or {}
    for other in [each for each in hooks if each != handle.id]:
        hooks[other] = hooks.pop(other)
    return handle


def inner(first: Tensor, second: Tensor) -> Tensor:
    kind = torch.promote_types(first.dtype, second.dtype)
    return torch.vdot(first.flatten().to(kind), second.flatten().to(kind)).real


def dense_copy(gradient: Tensor, spare: Tensor | None = None) -> Tensor:
    dense = at_least_single(gradient.detach().to_dense())
    if spare is None or (spare.shape, spare.type()) != (dense.shape, dense.type()):
        return dense.clone()
    return spare.copy_(dense)


def is_in_place(parameters: Iterable[Any]) -> Tensor:
    """Whether any parameter has a non-zero gradient, as a tensor that stays on the device."""
    flags = [each.grad.to_dense().any() for each in parameters if each.grad is not None]
    return torch.stack([each.to(flags[0].device) for each in flags]).any()
