"""A replication of MKL-SGD and aProx. Only what a subpackage lists in `__all__` is public."""
