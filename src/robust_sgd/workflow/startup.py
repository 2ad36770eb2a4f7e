"""Import this first in each process of ours, before NumPy is loaded."""

import atexit
import gc
import os

# The thread count changes rounding.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# For the jobs that this process starts: glibc would hand back the memory of large arrays after
# each step, and getting it again takes a sixth of a network's step.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 * 2**20))
# Each run on a GPU has a stream, and by default only eight streams work at once.
os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
# Otherwise the collector takes a fifth of a short job's time, on objects that imports have made.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
