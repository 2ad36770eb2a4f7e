"""Check the torch engine on a GPU against the CPU, and time ways to run it faster.

It needs only torch and numpy: PYTHONPATH=src python benchmarks/gpu_step.py
Without a GPU it compares the CPU with itself, and leaves out CUDA graphs.
"""

import argparse
import multiprocessing
import sys
import time
from typing import NamedTuple

import numpy as np
import torch

from robust_sgd.networks.method import Task
from robust_sgd.training.architectures import Blueprint
from robust_sgd.training.engines.autograd.engine import DrawnBatch, start
from robust_sgd.training.engines.interface import Optimisation
from robust_sgd.training.epochs import Epoch, Examples
from robust_sgd.training.methods import METHODS, SELECTIONS, kept_share_of, kind_of

BATCH, SHAPE, CLASSES, RATE = 16, (3, 32, 32), 10, 0.05


class Column(NamedTuple):
    name: str
    selection: str = "lowest"
    model: str = "linear"

    def __str__(self):
        return " ".join(each for each in self if each not in ("lowest", "linear"))


CHECKED = [
    *map(Column, METHODS),
    *(Column("0.5", selection) for selection in SELECTIONS),
    *(Column("0.5", model=model) for model in ("truncated", "truncated_adagrad")),
]
TRUNCATING_RATE = 1000
"""So large that the truncation, and not the rate, sizes a truncated step."""
TOLERANCE = 0.02
"""Of the change in the weights. ResNet-18 amplifies a last bit, so only one step is compared."""


class Setup:
    """An engine with one batch of random images."""

    def __init__(self, method, device, width):
        rng = np.random.default_rng(0)
        images = rng.normal(size=(BATCH, *SHAPE)).astype(np.float32)
        self.examples = Examples(images, rng.integers(CLASSES, size=BATCH))
        kind, labels = kind_of(method.name, method.selection), self.examples.labels
        networks = [
            Blueprint("resnet18", SHAPE, CLASSES, width, 0, 0, number)
            for number in range(kind.network_count)
        ]
        self.engine = start(networks, Optimisation(method.model), device)
        rate = TRUNCATING_RATE if method.model.startswith("truncated") else RATE
        task = Task(labels, CLASSES, [rate] * 20, device, 0.4, 0.4, labels < 4)
        self.method = kind(task, *filter(None, [kept_share_of(method.name)]))

    def train(self, steps):
        batches, masks = np.tile(np.arange(BATCH), (steps, 1)), np.ones((steps, 2, BATCH, 0), bool)
        return self.engine.train(self.method, self.examples, Epoch(0, batches, masks))

    def weights(self):
        """The parameters alone: BatchNorm's buffers move far more, and would hide a wrong step."""
        parameters = (p for each in self.engine.networks for p in each.parameters())
        return np.concatenate([each.numpy(force=True).ravel() for each in parameters])

    def captured(self):
        """A function that replays steps as a CUDA graph."""
        x, y = map(self.engine.resident, self.examples)
        masks = torch.ones((2, BATCH, 0), dtype=torch.bool, device=x.device)
        batch = DrawnBatch(x, y, torch.arange(BATCH, device=x.device), 0, masks=masks, dropouts=[])
        descent = self.engine.descent(self.method, epoch=0)
        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # a capture must follow a warm-up on a side stream
            self.train(3)
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph):
            descent.descend(self.method.objective(self.engine.networks, batch))

        def replay(steps):
            for _ in range(steps):
                graph.replay()
            torch.cuda.synchronize()

        return replay


def first_step(method, device, width):
    setup = Setup(method, device, width)
    before = setup.weights()
    return setup.train(1).kept, setup.weights() - before


def agrees(method, device, width):
    """Without TF32, which rounds to three digits and would hide a fault."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        (kept, change), (right, expected) = (first_step(method, d, width) for d in (device, "cpu"))
    gap = np.linalg.norm(change - expected) / np.linalg.norm(expected)
    same = np.array_equal(kept, right)
    print(f"  {method!s:28} the same samples: {same}; the step is off by {gap:.1e}")
    return same and gap < TOLERANCE


def steps_a_second(take_steps, seconds, barrier=None):
    take_steps(3)
    if barrier:
        barrier.wait()
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        take_steps(10)
        steps += 10
    return steps / (time.perf_counter() - began)


def eager_rate(name, options, barrier=None):
    setup = Setup(Column(name), options.device, options.width)
    return steps_a_second(setup.train, options.seconds, barrier)


def shared_rate(name, options, runs):
    """The steps a second of several processes together, as with --runs-per-gpu."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(runs) as pool:
        arguments = [(name, options, manager.Barrier(runs))] * runs
        return sum(pool.starmap(eager_rate, arguments, chunksize=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=3, help="for each timing")
    parser.add_argument("--runs", type=int, nargs="*", default=[2, 4], help="how many at once")
    options = parser.parse_args()
    on_gpu = options.device != "cpu"
    name = torch.cuda.get_device_name(options.device) if on_gpu else "the CPU"
    print(
        f"ResNet-18 of width {options.width} at batch {BATCH} on {name}, torch {torch.__version__}"
    )
    print("One step against the CPU's:")
    agreement = [agrees(method, options.device, options.width) for method in CHECKED]
    for name in ("sgd", "0.5"):
        rates = {"eager": eager_rate(name, options)}
        if on_gpu:
            replay = Setup(Column(name), options.device, options.width).captured()
            rates["CUDA graph"] = steps_a_second(replay, options.seconds)
        rates |= {f"{runs} at once": shared_rate(name, options, runs) for runs in options.runs}
        print(f"{name}, in steps a second:")
        for mode, rate in rates.items():
            print(f"  {mode:28}{rate:8.1f}{rate / rates['eager']:6.1f}×")
    sys.exit(0 if all(agreement) else "Some steps differ from the CPU's.")


if __name__ == "__main__":
    main()
