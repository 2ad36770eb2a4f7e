import numpy as np
import pytest
import torch
from scipy.stats import binomtest
from sklearn.metrics import log_loss, recall_score

from robust_sgd.datasets.corruption import corrupt
from robust_sgd.datasets.readers import read_labels
from robust_sgd.networks.training import step_decay
from robust_sgd.study.provenance import processor
from robust_sgd.study.records import read_records
from robust_sgd.study.reference import sources
from robust_sgd.study.runs import REPLAY_STEP, load_examples, run, start_engine
from robust_sgd.study.specs import Spec
from robust_sgd.study.store import published_file


class Watched:
    """An engine that remembers what it was given."""

    def __init__(self, engine):
        self.engine, self.start, self.calls = engine, engine.weights(), []

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def train(self, images, labels, batches, masks, *settings):
        steps = self.engine.train(images, labels, batches, masks, *settings)
        self.calls.append({"x": images[batches], "y": labels[batches], "masks": masks})
        return steps


def prepared(spec, folder):
    source = sources()[spec.dataset]
    true = read_labels(source, folder, "train")
    noisy = corrupt(true, spec.train_size, spec.noise, spec.eps, spec.seed)
    training, test = load_examples(source, folder, noisy)
    return training, noisy.wrong, test


def small(**changes):
    settings = {"dataset": "digits", "noise": "directed", "train_size": 300, "epochs": 2}
    return Spec(**{**settings, "eps": 0.3, "column": "sgd", "seed": 0, **changes})


def trained(spec, folder, engine="fused"):
    watched = Watched(start_engine(spec, engine))
    return watched, *run(spec, watched, *prepared(spec, folder))


def test_the_learning_rate_falls_fivefold_every_30_epochs():
    assert step_decay(0.05, 5, 30, 80) == pytest.approx([0.05] * 30 + [0.01] * 30 + [0.002] * 20)
    assert step_decay(2, 5, 30, 4, power=0.5) == pytest.approx([2, 2**0.5, 2 / 3**0.5, 1])


def test_methods_with_one_seed_get_the_same_start_batches_and_masks(digits_folder):
    sgd, mkl, other_seed = (
        trained(spec, digits_folder)[0] for spec in (small(), small(column=0.6), small(seed=1))
    )
    np.testing.assert_equal((sgd.start, sgd.calls), (mkl.start, mkl.calls))
    assert not np.array_equal(sgd.start["fc1.weight"], other_seed.start["fc1.weight"])
    for given in ("x", "masks"):
        assert not np.array_equal(sgd.calls[0][given], sgd.calls[1][given])


def test_the_oracle_sees_clean_samples_only(digits_folder):
    spec = small(column="oracle")
    watched, metrics, _ = trained(spec, digits_folder)
    training, wrong, _ = prepared(spec, digits_folder)
    seen = {image.tobytes() for batch in watched.calls[0]["x"] for image in batch}
    assert len(seen) == (~wrong).sum() // 10 * 10
    assert not seen & {image.tobytes() for image in training.images[wrong]}
    assert metrics.clean_share == 1


def test_the_metrics_equal_scikit_learns(digits_folder):
    spec = small(evaluate_every_epoch=True, epochs=4)
    watched, metrics, diverged = trained(spec, digits_folder)
    training, wrong, test = prepared(spec, digits_folder)

    def loss(examples):
        odds = np.exp(watched.logits(examples.images).astype(float))
        return log_loss(examples.labels, odds / odds.sum(axis=1, keepdims=True))

    by_class = 100 * recall_score(test.labels, watched.logits(test.images).argmax(1), average=None)
    assert not diverged
    assert metrics.class_accuracy == pytest.approx(by_class)
    assert metrics.test_accuracy == pytest.approx(by_class.mean())
    assert (metrics.train_loss, metrics.test_loss) == pytest.approx((loss(training), loss(test)))
    assert metrics.noise_rate == pytest.approx(wrong.mean(), abs=1e-6)
    assert metrics.clean_share == pytest.approx(1 - wrong.mean(), abs=1e-6)
    assert metrics.curves["test_accuracy"][3:] == [metrics.test_accuracy]


def test_selection_keeps_cleaner_samples_than_chance(digits_folder):
    _, metrics, _ = trained(small(column=0.5, train_size=2000, epochs=4), digits_folder)
    kept = 4 * 1000
    assert binomtest(round(metrics.clean_share * kept), kept, 1 - metrics.noise_rate).pvalue < 1e-9
    assert metrics.clean_share > 1 - metrics.noise_rate


def test_a_random_half_is_half_of_each_batch_and_no_cleaner(digits_folder):
    whole = trained(small(), digits_folder)[0]
    half, metrics, _ = trained(small(column=0.5, selection="random"), digits_folder)
    assert np.array_equal(half.calls[0]["x"], whole.calls[0]["x"][:, :5])
    assert metrics.clean_share == pytest.approx(1 - metrics.noise_rate, abs=0.06)


@pytest.mark.parametrize("engine", ["fused", "torch"])
def test_divergence_is_a_status(digits_folder, engine):
    _, metrics, diverged = trained(small(learning_rate=1e30, column=0.5), digits_folder, engine)
    assert diverged
    assert metrics.test_loss is None
    assert metrics.test_accuracy == 0


class Replayed(Exception):
    pass


class FirstSteps(Watched):
    def train(self, images, labels, batches, masks, *settings):
        first = batches[:REPLAY_STEP], masks[:REPLAY_STEP]
        raise Replayed(self.engine.train(images, labels, *first, *settings).loss[-1])


def replayed_and_stored(name, line, engine, folder):
    record = list(read_records(published_file(name)).values())[line]
    spec = record.spec
    with pytest.raises(Replayed) as replay:
        run(spec, FirstSteps(start_engine(spec, engine)), *prepared(spec, folder))
    return replay.value.args[0], record.metrics.loss_at_step_20


@pytest.mark.parametrize("engine", ["fused", "torch"])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("table2", 0),
        ("table2", 96),
        ("table3", 62),
        ("table3", 139),
        ("mkl-fig4", 7),
        ("controls", 16),
        ("controls", 50),
    ],
)
def test_published_runs_replay_to_their_stored_loss(mnist_folder, name, line, engine):
    replayed, stored = replayed_and_stored(name, line, engine, mnist_folder)
    assert replayed == pytest.approx(stored, rel=1e-4)


def test_a_published_run_of_truncated_steps_replays(mnist_folder):
    replayed, stored = replayed_and_stored("combined-mnist", 51, "torch", mnist_folder)
    assert replayed == pytest.approx(stored, rel=1e-4)


@pytest.mark.parametrize("line", [0, 2, -1])
def test_published_resnet_runs_replay_where_rounding_is_the_same(cifar_folder, line):
    made = list(read_records(published_file("table4-small")).values())[line].provenance
    if (made.processor, made.versions["torch"]) != (processor("cpu"), torch.__version__):
        pytest.skip(f"only {made.processor} with torch {made.versions['torch']} rounds alike")
    replayed, stored = replayed_and_stored("table4-small", line, "torch", cifar_folder)
    assert replayed == pytest.approx(stored, rel=1e-6)
