"""What a job is expected to need. `docs/clusters.md` has the measurements behind it."""

import math

from robust_sgd.inputs.files import is_own
from robust_sgd.study.columns import on_a_dummy_task
from robust_sgd.study.convex_grids import ConvexGrid
from robust_sgd.study.runs import Run
from robust_sgd.training.spec import Spec

LARGE_TRAINING_SET = 10_000 * 3 * 32 * 32  # numbers
MARGIN = 6
"""The safety factor on a job's estimated run time, since a job that times out must queue again."""


def memory_mb(run: Run) -> int:
    spec = run.spec
    if run.engine == "fused":
        return 1000
    numbers = spec.train_size * math.prod(spec.blueprint.shape)
    return 4000 if numbers > LARGE_TRAINING_SET else 2000


def seconds_an_image(spec: Spec, engine: str, device: str) -> float:
    if device != "cpu":  # an estimate: a step is bound by its launches, whatever the width
        return 0.015 / spec.batch_size
    if spec.architecture_name == "resnet18":
        return 0.001 + 0.002 * (spec.width / 16) ** 2
    if spec.architecture_name == "mlp":
        return 0.0007 / spec.batch_size + 3e-10 * spec.width * math.prod(spec.data.shape)
    return 0.00003 if engine == "fused" else 0.0005


def epochs_of(spec: Spec) -> int:
    """How many epochs the run trains in all, since some methods train in several rounds."""
    if spec.kept_share or is_own(spec.column):
        return spec.epochs
    return len(on_a_dummy_task(spec).learning_rates)


def run_seconds(run: Run, device: str) -> float:
    spec, epochs = run.spec, epochs_of(run.spec)
    tests = epochs if spec.has_curves else 1
    tested = tests * (spec.train_size + sum(spec.data.contents.test_class_sizes))
    images = epochs * spec.train_size + tested / 3
    return images * seconds_an_image(spec, run.engine, device)


def minutes(run: Run, device: str) -> int:
    return 5 + math.ceil(MARGIN * run_seconds(run, device) / 60)


def trial_seconds(grid: ConvexGrid) -> float:
    """A rough estimate of a grid's processor time."""
    setting = grid.settings()[0]
    weights = setting.get("features", 20) * setting.get("classes", 1)
    nanoseconds = 250 if grid.measure == "time" else 25 + 1.4 * weights
    return float(grid.size * grid.steps * nanoseconds / 1e9)
