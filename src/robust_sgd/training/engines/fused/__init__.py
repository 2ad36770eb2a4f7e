"""The fused engine: the paper's MNIST network, compiled for one CPU core. Start with `steps.py`."""
