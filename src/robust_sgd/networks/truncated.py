"""aProx's truncated model as a PyTorch optimiser."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed
from torch.optim.optimizer import Optimizer, ParamsT

ADAGRAD_EPSILON = 1e-10
UNSUPPORTED = {
    "weight_decay": "add the penalty to the loss",
    "maximize": "negate the loss, and give its lower_bound",
    **dict.fromkeys(("momentum", "nesterov", "dampening", "betas"), "it steps along the gradient"),
}


class Truncated(Optimizer):
    """SGD that never steps past the point where the loss's tangent reaches its lower bound.

    From "The importance of better models in stochastic optimization". With the loss f and its
    gradient g over all parameter groups, each group moves by

        −min(α, max(f − f_low, 0)/‖g‖²) · g

    where α is the group's `lr` and f_low its `lower_bound`. Nothing moves if the loss or ‖g‖ is
    not finite. A step never waits for the device.

    Once `torch.distributed` is initialised, f is the mean over all ranks, as the gradient is under
    `DistributedDataParallel`. If the ranks train separate models, pass `replicated=False`.

    >>> w = torch.tensor([3.0], requires_grad=True)
    >>> optimiser = Truncated([w], lr=1000)  # plain SGD would jump to −997
    >>> loss = (w - 1).abs().sum()
    >>> loss.backward()
    >>> _ = optimiser.step(loss=loss)
    >>> w.item()
    1.0
    """

    def __init__(
        self, params: ParamsT, lr: float, lower_bound: float = 0.0, *, replicated: bool = True
    ) -> None:
        super().__init__(params, {"lr": lr, "lower_bound": lower_bound, "replicated": replicated})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        settings = self.defaults | param_group
        if not 0 <= settings["lr"] < math.inf:
            raise ValueError(f"lr must be finite and not negative, not {settings['lr']}")
        if not settings["lower_bound"] < math.inf:
            raise ValueError(f"lower_bound must be a number, not {settings['lower_bound']}")
        refuse_other_optimisers_settings(settings)
        super().add_param_group(param_group)

    @torch.no_grad()
    def step(  # type: ignore[override]
        self,
        closure: Callable[[], Tensor | float | None] | None = None,
        *,
        loss: Tensor | float | None = None,
    ) -> Tensor | float | None:
        """Step on the `loss` whose gradients are in place, or on what `closure` computes.

        A closure skips the step by leaving no gradients and returning None.
        """
        if callable(closure) and loss is None:
            with torch.enable_grad():
                loss = closure()
        elif closure is not None:
            raise ValueError("step takes either a closure or loss=, by that keyword")
        parameters = [p for group in self.param_groups for p in group["params"]]
        parameters = [parameter for parameter in parameters if parameter.grad is not None]
        if loss is None:
            if closure and not parameters:
                return None
            raise ValueError("step needs the loss: pass loss=, or a closure that returns it")
        if isinstance(loss, Tensor) and loss.numel() != 1:
            raise ValueError(f"loss must be one number, but its shape is {tuple(loss.shape)}")
        if not parameters:
            return loss
        norm = total_norm([parameter.grad for parameter in parameters])
        # Adding a Python number, unlike making a tensor of it, copies nothing to the device.
        height = torch.zeros_like(norm) + (loss.reshape(()) if isinstance(loss, Tensor) else loss)
        if self.defaults.get("replicated", True) and is_distributed():
            distributed.all_reduce(height)
            height /= distributed.get_world_size()
        usable = (norm > 0) & norm.isfinite() & height.isfinite()
        directions, norm = self.directions(parameters, norm, usable)
        for group in self.param_groups:
            refuse_other_optimisers_settings(group)  # which may have been set since
            reach = (height - group["lower_bound"]) / norm / norm
            size = torch.where(usable, reach.clamp(min=0).clamp(max=group["lr"]), 0)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameter.sub_((directions[parameter] * size.to(parameter.device)).nan_to_num())
        return loss

    def directions(
        self, parameters: list[Any], norm: Tensor, usable: Tensor
    ) -> tuple[dict[Tensor, Tensor], Tensor]:
        """The direction d against which each parameter moves, and √⟨g, d⟩ over all of them."""
        return {parameter: parameter.grad for parameter in parameters}, norm


class TruncatedAdagrad(Truncated):
    """`Truncated` in AdaGrad's metric, as in Hilal Asi's code for the same paper.

    With h = √Σg² + 1e-10 for each weight, summed over all steps so far, each group moves by

        −min(α, max(f − f_low, 0)/Σᵢ(gᵢ²/hᵢ)) · g/h

    >>> w = torch.tensor([3.0], requires_grad=True)
    >>> optimiser = TruncatedAdagrad([w], lr=1000)
    >>> loss = 4 * (w - 1).abs().sum()
    >>> loss.backward()
    >>> _ = optimiser.step(loss=loss)
    >>> w.item()
    1.0
    """

    def directions(
        self, parameters: list[Any], norm: Tensor, usable: Tensor
    ) -> tuple[dict[Tensor, Tensor], Tensor]:
        directions, scaled = {}, []
        for parameter in parameters:
            # A step that is skipped must not spoil the sums.
            gradient = torch.where(usable.to(parameter.device), parameter.grad.to_dense(), 0)
            gradient = gradient.to(at_least_single(gradient.dtype))
            state = self.state[parameter]
            state["sum"] = state.get("sum", 0) + gradient.abs().square()
            metric = state["sum"].sqrt() + ADAGRAD_EPSILON
            directions[parameter] = gradient / metric
            scaled.append(gradient / metric.sqrt())
        return directions, total_norm(scaled)


def is_distributed() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def refuse_other_optimisers_settings(group: dict[str, Any]) -> None:
    for setting, advice in UNSUPPORTED.items():
        if group.get(setting):
            raise ValueError(f"Truncated has no {setting}: {advice}")


def at_least_single(dtype: torch.dtype) -> torch.dtype:
    """Squares would overflow half precision."""
    return torch.promote_types(dtype, torch.float32)


def total_norm(gradients: list[Tensor]) -> Tensor:
    values = [each.coalesce().values() if each.is_sparse else each for each in gradients]
    norms = [torch.linalg.vector_norm(each, dtype=at_least_single(each.dtype)) for each in values]
    norm: Tensor = torch.linalg.vector_norm(torch.stack([n.to(norms[0].device) for n in norms]))
    return norm
