"""MKL-SGD, aProx and a filter of wrong labels, for your own PyTorch loop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robust_sgd.networks.label_filter import LabelFilter
from robust_sgd.networks.method import Method
from robust_sgd.networks.selection import KeepByLabel, keep_lowest

if TYPE_CHECKING:
    from robust_sgd.networks.batch_scoring import scoring
    from robust_sgd.networks.truncated import Truncated, TruncatedAdagrad

NEED_TORCH = {"Truncated": "truncated", "TruncatedAdagrad": "truncated", "scoring": "batch_scoring"}
__all__ = ["KeepByLabel", "LabelFilter", "Method", "keep_lowest"]
__all__ += ["Truncated", "TruncatedAdagrad", "scoring"]


def __getattr__(name: str) -> Any:
    # On first use, so that fused runs and commands do not spend seconds loading PyTorch.
    if name in NEED_TORCH:
        return getattr(import_module(f"{__name__}.{NEED_TORCH[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
