"""A reproducible replication of MKL-SGD and aProx."""

from importlib import import_module
from typing import Any

__all__ = ["load_records"]


def __getattr__(name: str) -> Any:
    # On first use, since `networks` and `convex` must work without pandas and the workflow. And by
    # name, since every digest covers this file and would otherwise follow the import.
    if name == "load_records":
        return import_module("robust_sgd.workflow.loading").load_records
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
