"""Where tasks run: on which GPU, and in which threads or processes."""

import gc
import multiprocessing
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

from filelock import FileLock, Timeout

from robust_sgd.common.files import Workspace
from robust_sgd.common.messages import UserError
from robust_sgd.training.turns import in_turn

TRY_EACH_GPU = """
import sys, torch
for index in sys.argv[1:]:
    ones = torch.ones(1, 1, 4, 4, device=f"cuda:{index}")
    assert torch.nn.functional.conv2d(ones, ones).item() == 16
"""
OUT_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED")
"""Matches what PyTorch, CUDA, cuBLAS and cuDNN say when a GPU's memory is full."""


def gpu_count() -> int:
    import torch

    return torch.cuda.device_count()


def gpus_of(devices: Collection[str]) -> tuple[int, ...]:
    """The indices of the GPUs that match device names such as "cuda:1". "cuda" matches all."""
    return tuple(each for each in range(gpu_count()) if {"cuda", f"cuda:{each}"} & set(devices))


@cache
def why_unusable(gpus: tuple[int, ...]) -> str:
    """Run a tiny convolution on each GPU, and return the error message, or "" if all work.

    The test runs in a subprocess, so that the calling process holds no GPU memory.
    """
    command = [sys.executable, "-Pc", TRY_EACH_GPU, *map(str, gpus)]
    tried = subprocess.run(command, capture_output=True, text=True)
    # Lines of hints follow the exception's own.
    errors = re.findall(r"(?m)^[\w.]*Error\b.*", tried.stderr)
    return (errors or ["its process crashed"])[-1].strip() if tried.returncode else ""


def usable_gpus(needed_by: str, devices: Collection[str] = ("cuda",)) -> int:
    if not all(gpus_of([device]) for device in devices):
        raise no_gpu(needed_by)
    if cause := why_unusable(gpus_of(devices)):
        advice = (
            "Free its memory, or name another with --device."
            if OUT_OF_MEMORY.search(cause)
            else "The pinned build is for CUDA 13, which needs a recent driver and leaves out the "
            "V100 and the P100. docs/clusters.md says how to get another build."
        )
        raise UserError(
            f"{needed_by} is set to train on a GPU, and PyTorch cannot compute on one here: "
            f"{cause}\n{advice}"
        )
    return len(gpus_of(devices))


def no_gpu(needed_by: str) -> UserError:
    return UserError(
        f"{needed_by} is set to train on a GPU, and PyTorch finds no such GPU here. To use the CPU "
        f"anyway, which takes days a run at full scale, add --device cpu to the command, or "
        f"for plain snakemake --config device=cpu."
    )


def name_of_gpu(index: int) -> str:
    """A name for the GPU that is the same in all jobs, whichever GPUs each of them can see."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    name = visible.split(",")[index].strip() if visible else str(index)
    return f"{socket.gethostname()}-{name}".replace("/", "-")


@contextmanager
def claimed(workspace: Workspace, device: str) -> Iterator[str]:
    """Reserve and yield a device such as "cuda:0", waiting until a matching GPU is free."""
    if device == "cpu":
        yield device
        return
    if not (gpus := gpus_of([device])):
        raise no_gpu(f"A run with device {device}")
    if "SLURM_JOB_ID" in os.environ and gpu_count() == 1:  # it is this job's alone
        yield "cuda:0"
        return
    while True:
        for index in gpus:
            lock = FileLock(workspace.results / f"gpu-{name_of_gpu(index)}.lock")
            with suppress(Timeout), lock.acquire(blocking=False):
                yield f"cuda:{index}"
                return
        time.sleep(0.2)


Task = Callable[[], None]
MOST_THREADS = 32
"""PyTorch has this many CUDA streams, and two runs must not share one."""
KILLED = "A run's process was killed, perhaps for lack of memory. Finished runs are kept."


def in_threads(tasks: Sequence[Task], at_once: int, on_gpu: bool) -> list[BaseException]:
    """Do the tasks in their order, several at once. One that runs out of GPU memory in company
    starts again when another has ended, and fewer run at once from then on."""
    waiting, failures = deque(tasks), list[BaseException]()
    working = min(at_once, len(tasks), MOST_THREADS)

    def work() -> None:
        nonlocal working
        with in_turn():
            fits = True
            while waiting and fits:
                try:
                    (task := waiting.popleft())()
                except Exception as error:
                    if fits := working == 1 or not OUT_OF_MEMORY.search(str(error)):
                        traceback.clear_frames(error.__traceback__)  # they hold the run's memory
                        failures.append(error)
                    else:
                        waiting.appendleft(task)
                if on_gpu:  # a graph that is destroyed later could harm the stream's next graph
                    gc.collect()
            working -= 1

    others = [threading.Thread(target=work, daemon=True) for _ in range(working - 1)]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()
    return failures


def in_processes(tasks: Sequence[Task], at_once: int, on_gpu: bool) -> list[BaseException]:
    """Do the tasks in other processes, which end when this one does."""
    # A fork starts at once with all that is imported, but neither CUDA nor macOS survives it.
    context = multiprocessing.get_context("spawn" if on_gpu or sys.platform != "linux" else "fork")
    with ProcessPoolExecutor(min(at_once, len(tasks)), context, end_with_the_parent) as pool:
        try:
            errors = [future.exception() for future in [pool.submit(task) for task in tasks]]
        except KeyboardInterrupt:
            for process in multiprocessing.active_children():
                process.kill()
            raise
    return [UserError(KILLED) if isinstance(e, BrokenProcessPool) else e for e in errors if e]


def end_with_the_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, with one message
    threading.Thread(target=wait, daemon=True).start()
