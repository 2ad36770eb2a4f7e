"""The generalised cross-entropy (Zhang and Sabuncu, 2018)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from robust_sgd.networks.method import Batch, Method, Task

if TYPE_CHECKING:
    from torch import Tensor


class Gce(Method):
    """The loss (1 − p^q)/q, for the probability p of the label.

    Its gradient is the cross-entropy's times p^q, so labels that look wrong count for little.
    """

    title = "GCE"

    def __init__(self, task: Task, q: float = 0.7) -> None:
        if not 0 < q <= 1:
            raise ValueError(f"q must lie in (0, 1], not {q}")
        super().__init__(task)
        self.q = q

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        log_probability = -super().loss(logits, batch)
        return -(self.q * log_probability).expm1() / self.q
