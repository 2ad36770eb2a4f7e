"""A reproducible replication of MKL-SGD and aProx."""

from importlib import import_module
from typing import Any

__all__ = ["find_suspects", "load_curves", "load_records"]
MODULES = {
    "find_suspects": "suspects.finding",
    "load_curves": "workflow.loading",
    "load_records": "workflow.loading",
}


def __getattr__(name: str) -> Any:
    # Import lazily, since `networks` and `convex` must work without pandas and the workflow. Use a
    # string, since every code hash covers this file and would follow an import statement.
    if name in MODULES:
        return getattr(import_module(f"robust_sgd.{MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
