"""MKL-SGD for neural networks."""

from robust_sgd.networks.selection import keep_lowest

__all__ = ["keep_lowest"]
