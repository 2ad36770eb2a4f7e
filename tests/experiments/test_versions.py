import pytest

from robust_sgd.common.digests import imported_by
from robust_sgd.common.workspace import HOME
from robust_sgd.datasets.noise import NOISES
from robust_sgd.experiments import versions
from robust_sgd.experiments.config import read_experiments
from robust_sgd.experiments.versions import PARTS, listed_digests, part_digest
from robust_sgd.networks.architectures import ARCHITECTURES
from robust_sgd.networks.engines import ENGINES
from robust_sgd.networks.methods import built_in
from robust_sgd.records.specs import Spec

SCRIPT = "scripts/list_training_digests.py"


@pytest.mark.parametrize("part", PARTS)
def test_todays_training_code_is_listed(part):
    listed = listed_digests().get(part, [])
    assert part_digest(part) in listed, f"The training code changed. Run: python {SCRIPT}"


def test_the_reference_runs_use_every_method_setting_network_and_engine():
    experiments = read_experiments(HOME / "scripts/reference-runs.yaml").values()
    runs = [(spec, grid) for each in experiments for grid in each.grids for spec in grid.specs()]
    assert {spec.method.kind for spec, _ in runs} == set(built_in())
    assert {spec.noise for spec, _ in runs} > set(NOISES)
    assert {spec.architecture_name for spec, _ in runs} > set(ARCHITECTURES)
    assert {grid.engine_for(spec) for spec, grid in runs} == set(ENGINES)
    assert {key for spec, _ in runs for key in spec.model_dump(exclude_defaults=True)} == set(
        Spec.model_fields
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_the_digest_covers_no_reader_and_no_config_code(engine):
    roots = (*versions.TRAINING_CODE, ENGINES[engine].package)
    covered = imported_by(roots, (*versions.NO_TRAINING_CODE, versions.METHOD_CODE))
    outside = {name.removeprefix("robust_sgd.") for name in covered if ".networks." not in name}
    assert outside - {"common.compiling", "common.digests"} == {
        *("common.streams", "datasets.augmentation", "datasets.examples", "datasets.noise"),
        *("datasets.scaling", "experiments.assembly", "experiments.labelling"),
        *("experiments.measuring", "experiments.training"),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("own/csv_files.py", "200 * 10**6", "300 * 10**6", []),
        ("experiments/training.py", "less than one batch", "which is too few", []),
        ("networks/methods/elr.py", "strength: float = 3.0", "strength: float = 2.0", ["Elr"]),
        ("networks/safeguards.py", "0.85", "0.8", ["Auto", "SelfEnsemble"]),
        ("networks/autograd/learner.py", "rate, rule.mom", "2 * rate, rule.mom", ["torch"]),
        ("experiments/assembly.py", "(spec.learning_rate", "(2 * spec.learning_rate", [*ENGINES]),
    ],
)
def test_an_edit_reaches_only_the_parts_that_it_can_change(built, file, old, new, changed):
    built.edit(f"src/robust_sgd/{file}", old, new)
    program = "from robust_sgd.experiments.versions import *; print(*map(part_digest, PARTS))"
    digests = zip(PARTS, built.python("-c", program).split(), strict=True)
    assert [part for part, digest in digests if digest != part_digest(part)] == changed


@pytest.mark.thorough
def test_the_script_lists_an_edit_only_if_it_leaves_results_alone(built):
    entry = "dataset: digits, noise: random, eps: 0.2, columns: 0.5, seeds: 1, train_size: 50"
    # On the torch engine, since the other would be compiled anew for each copy of the code.
    built.write("scripts/reference-runs.yaml", f"short: {{{entry}, epochs: 1, engine: torch}}")
    built.edit("config/networks.yaml", "columns: [sgd, 0.6]", "columns: sgd, engine: torch")
    built.commit()
    built.python("-m", "robust_sgd.train", "table2", "--eps=0.2", "--column=sgd", "--seed=0")
    training = "src/robust_sgd/experiments/training.py"

    built.edit(training, "REPLAY_STEP = 20", "REPLAY_STEP = 2 * 10")
    assert "1 not run, 1 stale" in built.cli("list")
    built.python(SCRIPT, "--against", "HEAD")
    assert "1 local" in built.cli("list")

    listed = built.read("data/training-digests.yaml")
    built.edit(training, "seed=spec.seed", "seed=spec.seed + 1")
    assert "differs" in built.python(SCRIPT, "--against", "HEAD", status=1)
    assert built.read("data/training-digests.yaml") == listed
    assert "1 not run, 1 stale" in built.cli("list")
