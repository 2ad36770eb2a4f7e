import pytest
from imports import imported_by

from robust_sgd.common import digests
from robust_sgd.common.digests import PACKAGE, files_of
from robust_sgd.common.files import HOME
from robust_sgd.study import versions
from robust_sgd.study.config import read_experiments
from robust_sgd.study.versions import PARTS, listed_digests, part_digest
from robust_sgd.training.architectures import ARCHITECTURES
from robust_sgd.training.engines import ENGINES
from robust_sgd.training.methods import built_in
from robust_sgd.training.noise import NOISES
from robust_sgd.training.spec import Spec

SCRIPT = "scripts/list_training_digests.py"


@pytest.mark.parametrize("part", PARTS)
def test_todays_training_code_is_listed(part):
    listed = listed_digests().get(part, [])
    assert part_digest(part) in listed, f"The training code changed. Run: python {SCRIPT}"


def test_the_reference_runs_use_every_method_setting_network_and_engine():
    experiments = read_experiments(HOME / "scripts/reference-runs.yaml").values()
    runs = [(spec, grid) for each in experiments for grid in each.grids for spec in grid.specs()]
    assert {spec.kind for spec, _ in runs} == set(built_in())
    assert {spec.noise for spec, _ in runs} > set(NOISES)
    assert {spec.architecture_name for spec, _ in runs} > set(ARCHITECTURES)
    assert {grid.engine_for(spec) for spec, grid in runs} == set(ENGINES)
    assert {key for spec, _ in runs for key in spec.model_dump(exclude_defaults=True)} == set(
        Spec.model_fields
    ) - {"encoder"}  # which needs a download, and counts by the data's hash


def test_training_takes_nothing_but_data_and_plumbing_from_outside_its_digest():
    """`inputs` gives arrays and a user's code, which both count by their hashes."""
    inside = files_of(*versions.TRAINING_CODE)
    outside = imported_by(*inside) - set(inside)
    assert {f"{file.parent.name}.{file.stem}" for file in outside} == {
        *("common.digests", "common.messages", "common.documents", "common.files"),
        *("inputs.downloads", "inputs.files", "inputs.samples"),
        *("inputs.encoders", "inputs.features", "inputs.images"),
    }


def test_an_edit_to_any_file_that_trains_gives_a_new_digest(monkeypatch):
    files = [*PACKAGE.glob("training/**/*.py"), *PACKAGE.glob("networks/**/*.py")]
    files.append(PACKAGE / "common/streams.py")
    before, real = {part: part_digest(part) for part in PARTS}, digests.syntax_digest
    for file in [*files, PACKAGE / "common/simd.py"]:
        monkeypatch.setattr(digests, "syntax_digest", lambda f, e=file: real(f) + "x" * (f == e))
        changed = {part for part in PARTS if part_digest.__wrapped__(part) != before[part]}
        if file.parent.name == "methods" and file.stem != "__init__":
            assert changed, file
            assert not changed & set(ENGINES), file
        else:
            own = {"fused": {"fused"}, "autograd": {"torch"}}
            assert changed == own.get(file.parent.name, set(ENGINES)), file


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("inputs/table_files.py", "200 * 10**6", "300 * 10**6", []),
        ("training/run.py", "less than one batch", "which is too few", []),
        (
            "training/methods/mkl.py",
            "keep = keep",
            "keep = 1",
            ["Coteaching", "MklSgd", "AtRandom", "ByLabel"],
        ),
        ("training/datasets.py", "=MNIST_MOMENTS", "=[(0, 1)]", [*ENGINES]),
        ("training/data.py", 'told == "the true labels"', "told", [*ENGINES]),
    ],
)
def test_an_edit_reaches_only_the_parts_that_it_can_change(built, file, old, new, changed):
    built.edit(f"src/robust_sgd/{file}", old, new)
    program = "from robust_sgd.study.versions import *; print(*map(part_digest, PARTS))"
    digests = zip(PARTS, built.python("-c", program).split(), strict=True)
    assert [part for part, digest in digests if digest != part_digest(part)] == changed


@pytest.mark.slow
def test_a_methods_digest_covers_the_other_methods_files_that_it_imports(built):
    baselines = "src/robust_sgd/training/methods/baselines.py"
    built.write(baselines, built.read(baselines) + "from .losses import CLIP\n")
    program = "from robust_sgd.study.versions import *; print(*part_files('Oracle'))"
    assert built.python("-c", program).endswith("losses.py\n")


def test_the_script_lists_an_edit_only_if_it_leaves_results_alone(built):
    entry = "dataset: digits, noise: random, eps: 0.2, columns: 0.5, seeds: 1, train_size: 50"
    # On the torch engine, since the other would be compiled anew for each copy of the code.
    built.write("scripts/reference-runs.yaml", f"short: {{{entry}, epochs: 1, engine: torch}}")
    built.edit("config/networks.yaml", "columns: [sgd, 0.6]", "columns: sgd, engine: torch")
    built.commit()
    built.python("-m", "robust_sgd.train", "table2", "--eps=0.2", "--column=sgd", "--seed=0")
    training = "src/robust_sgd/training/run.py"

    built.edit(training, "REPLAY_STEP = 20", "REPLAY_STEP = 2 * 10")
    assert "1 not run, 1 stale" in built.cli("list")
    built.python(SCRIPT, "--against", "HEAD")
    assert "1 local" in built.cli("list")

    listed = built.read("data/training-digests.yaml")
    built.edit(training, "*dropout, spec.seed", "*dropout, spec.seed + 1")
    assert "differs" in built.python(SCRIPT, "--against", "HEAD", status=1)
    assert built.read("data/training-digests.yaml") == listed
    assert "1 not run, 1 stale" in built.cli("list")
