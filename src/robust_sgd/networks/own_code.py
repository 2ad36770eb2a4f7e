"""Use a user's network, method, loss or selection rule, and check what it returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from robust_sgd.common.errors import UserError
from robust_sgd.networks.arrays import as_indices
from robust_sgd.networks.method import Batch, Method, Task
from robust_sgd.own.loading import function_named, place_of

if TYPE_CHECKING:
    from torch import Tensor, nn

    from robust_sgd.networks.architectures import Blueprint


def class_named(name: str) -> type[Method]:
    kind = function_named(name)
    if not (isinstance(kind, type) and issubclass(kind, Method)):
        raise UserError(f"{place_of(name)} must be a subclass of robust_sgd.networks.Method")
    return kind


def wrong_result(place: str, wanted: str, found: Any) -> UserError:
    kind = type(found).__name__
    shown = f"{kind} of shape {tuple(found.shape)}" if hasattr(found, "shape") else kind
    return UserError(f"{place} must return {wanted}, but gave a {shown}")


class CheckedHook(Method):
    """Calls a user's `loss` or `select`, and checks what it returns."""

    def __init__(self, task: Task, place: str, hook: Callable[[Tensor, Batch], Any]) -> None:
        super().__init__(task)
        self.place, self.hook = place, hook

    @classmethod
    def of_function(cls, task: Task, name: str) -> CheckedHook:
        """A function takes the batch's labels, and not the batch."""
        function = function_named(name)
        return cls(task, place_of(name), lambda values, batch: function(values, batch.labels))

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        import torch

        losses = self.hook(logits, batch)
        if not isinstance(losses, torch.Tensor) or losses.shape != batch.labels.shape:
            wanted = f"a tensor of {len(logits)} losses, one a sample"
            raise wrong_result(self.place, wanted, losses)
        return losses

    def select(self, losses: Tensor, batch: Batch) -> Tensor:
        import torch

        found = self.hook(losses, batch)
        try:
            return torch.as_tensor(as_indices(found, len(losses)), device=losses.device)
        except ValueError as error:
            raise UserError(f"{self.place} must return {error}") from None


def own_network(blueprint: Blueprint) -> nn.Module:
    import torch

    name, classes = blueprint.architecture, blueprint.classes
    network = function_named(name)(blueprint.shape, classes)
    if not isinstance(network, torch.nn.Module):
        raise wrong_result(place_of(name), "a torch.nn.Module", network)
    with torch.no_grad():  # this also gives lazy layers their sizes
        outputs = network.eval()(torch.zeros(2, *blueprint.shape))
    if getattr(outputs, "shape", None) != (2, classes):
        wanted = f"a network that maps 2 inputs to shape (2, {classes})"
        raise wrong_result(place_of(name), wanted, outputs)
    return network
