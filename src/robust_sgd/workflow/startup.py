"""Import this first in each process of ours, before NumPy is loaded."""

import atexit
import gc
import os

# The thread count changes rounding.
os.environ.update(
    dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
)
# Otherwise the collector takes a fifth of a short job's time, on objects that imports have made.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
