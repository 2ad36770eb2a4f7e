"""Which source files each kind of result depends on. Snakemake does not follow imports."""

from robust_sgd.digests import source_digest
from robust_sgd.study.specs import EngineName

LABELS = ("streams.py", "datasets/readers.py", "datasets/corruption.py")
TRAINING = (
    *LABELS,
    "networks/convnet.py",
    "networks/engine.py",
    "networks/selection.py",
    "networks/training.py",
    "study/runs.py",
)
ENGINES = {
    "fused": ("compiling.py", "networks/fused/*.py"),
    "torch": (
        "networks/architectures.py",
        "networks/checkpoints.py",
        "networks/torch_engine.py",
        "networks/truncated.py",
    ),
}
CONVEX = ("compiling.py", "streams.py", "convex/*.py", "study/convex_grids.py", "study/trials.py")
TABLES = ("names.py", "study/*.py", "study/tables/*.py", "study/claims/*.py", "jobs/tables.py")


def training_digest(engine: EngineName) -> str:
    return source_digest(*TRAINING, *ENGINES[engine])


def convex_digest() -> str:
    return source_digest(*CONVEX)


def table_digest(computes: bool) -> str:
    return source_digest(*TABLES, *(CONVEX if computes else ()))


def figure_digest(function: str) -> str:
    module = function.partition(".")[0]
    return source_digest("jobs/figures.py", "names.py", "plots/style.py", f"plots/{module}.py")


def note_digest() -> str:
    return source_digest(*CONVEX, "checks.py", "jobs/notes.py", "plots/style.py")
