import numpy as np
import pytest
import torch
from scipy.stats import binomtest
from sklearn.metrics import log_loss, precision_score, recall_score, roc_auc_score

from robust_sgd.common.files import HOME
from robust_sgd.study.records import Metrics, processor, read_lines
from robust_sgd.training.assembly import learning_rates
from robust_sgd.training.data import load_data
from robust_sgd.training.datasets import CIFAR10
from robust_sgd.training.engines import ENGINES
from robust_sgd.training.run import REPLAY_STEP, Training
from robust_sgd.training.spec import Spec


class Watched:
    """An engine that remembers what it was given."""

    def __init__(self, engine):
        self.engine, self.start, self.calls = engine, engine.weights(), []

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def train(self, method, examples, epoch):
        steps, (_, batches, masks, moves) = self.engine.train(method, examples, epoch), epoch
        given = {"x": examples.inputs[batches], "y": examples.labels[batches], "masks": masks}
        self.calls.append(given | {"moves": moves})
        return steps


def small(**changes):
    settings = {"dataset": "digits", "noise": "directed", "train_size": 300, "epochs": 2}
    return Spec(**{**settings, "eps": 0.3, "column": "sgd", "seed": 0, **changes})


def finished(spec, downloads, engine="fused"):
    training = Training(spec, load_data(spec, downloads), engine)
    training.engine = Watched(training.engine)
    list(training.epochs())
    return training


def trained(spec, downloads, engine="fused"):
    training = finished(spec, downloads, engine)
    return training.engine, Metrics(**training.outcome().metrics), training.history.diverged


def parts_of_the_data(spec, downloads):
    data = load_data(spec, downloads)
    return data.training, data.wrong, data.test


def test_the_learning_rate_falls_fivefold_every_30_epochs():
    assert learning_rates(small(epochs=80)) == pytest.approx(
        [0.05] * 30 + [0.01] * 30 + [0.002] * 20
    )
    by_a_power = small(learning_rate=2, epochs=4, decay_power=0.5)
    assert learning_rates(by_a_power) == pytest.approx([2, 2**0.5, 2 / 3**0.5, 1])


def test_methods_with_one_seed_get_the_same_start_batches_and_masks(downloads):
    sgd, mkl, other_seed = (
        trained(spec, downloads)[0] for spec in (small(), small(column=0.6), small(seed=1))
    )
    np.testing.assert_equal((sgd.start, sgd.calls), (mkl.start, mkl.calls))
    assert not np.array_equal(sgd.start["fc1.weight"], other_seed.start["fc1.weight"])
    for given in ("x", "masks"):
        assert not np.array_equal(sgd.calls[0][given], sgd.calls[1][given])


def test_the_oracle_sees_clean_samples_only(downloads):
    spec = small(column="oracle")
    watched, metrics, _ = trained(spec, downloads)
    training, wrong, _ = parts_of_the_data(spec, downloads)
    seen = {image.tobytes() for batch in watched.calls[0]["x"] for image in batch}
    assert len(seen) == (~wrong).sum() // 10 * 10
    assert not seen & {image.tobytes() for image in training.inputs[wrong]}
    assert metrics.clean_share == 1


def test_the_metrics_equal_scikit_learns(downloads):
    spec = small(evaluate_every_epoch=True, epochs=4)
    watched, metrics, diverged = trained(spec, downloads)
    training, wrong, test = parts_of_the_data(spec, downloads)

    def loss(examples):
        odds = np.exp(watched.logits(examples.inputs).astype(float))
        return log_loss(examples.labels, odds / odds.sum(axis=1, keepdims=True))

    by_class = 100 * recall_score(test.labels, watched.logits(test.inputs).argmax(1), average=None)
    assert not diverged
    assert metrics.class_accuracy == pytest.approx(by_class)
    assert metrics.test_accuracy == pytest.approx(by_class.mean())
    assert (metrics.train_loss, metrics.test_loss) == pytest.approx((loss(training), loss(test)))
    assert metrics.noise_rate == pytest.approx(wrong.mean(), abs=1e-6)
    assert metrics.clean_share == pytest.approx(1 - wrong.mean(), abs=1e-6)
    assert metrics.curves["test_accuracy"][3:] == [metrics.test_accuracy]


def test_selection_keeps_cleaner_samples_than_chance(downloads):
    _, metrics, _ = trained(small(column=0.5, train_size=2000, epochs=4), downloads)
    kept = 4 * 1000
    assert binomtest(round(metrics.clean_share * kept), kept, 1 - metrics.noise_rate).pvalue < 1e-9
    assert metrics.clean_share > 1 - metrics.noise_rate


def test_a_random_half_is_no_cleaner_than_the_rest(downloads):
    _, metrics, _ = trained(small(column=0.5, selection="random"), downloads)
    assert metrics.clean_share == pytest.approx(1 - metrics.noise_rate, abs=0.06)


@pytest.mark.parametrize("engine", ["fused", "torch"])
def test_divergence_is_a_status(downloads, engine):
    _, metrics, diverged = trained(small(learning_rate=1e30, column=0.5), downloads, engine)
    assert diverged
    assert metrics.test_loss is None
    assert metrics.test_accuracy == 0


class Replayed(Exception):
    pass


class FirstSteps(Watched):
    def train(self, method, examples, epoch):
        first = epoch._replace(batches=epoch.batches[:REPLAY_STEP], masks=epoch.masks[:REPLAY_STEP])
        raise Replayed(self.engine.train(method, examples, first).loss[-1])


def published_record(name, line):
    return list(read_lines(HOME / f"results/published/{name}.jsonl").records.values())[line]


def replayed_and_stored(name, line, engine, downloads):
    record = published_record(name, line)
    data = load_data(record.spec, downloads)
    training = Training(record.spec, data, engine)
    training.engine = FirstSteps(training.engine)
    with pytest.raises(Replayed) as replay:
        next(training.epochs())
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
def test_published_runs_replay_to_their_stored_loss(mnist, name, line, engine):
    replayed, stored = replayed_and_stored(name, line, engine, mnist)
    assert replayed == pytest.approx(stored, rel=1e-4)


def test_a_published_run_of_truncated_steps_replays(mnist):
    replayed, stored = replayed_and_stored("combined-mnist", 51, "torch", mnist)
    assert replayed == pytest.approx(stored, rel=1e-4)


@pytest.mark.parametrize("line", [0, 2, -1])
def test_published_resnet_runs_replay_where_rounding_is_the_same(cifar10, line):
    made = published_record("table4-small", line).provenance
    if (made.processor, made.versions["torch"]) != (processor("cpu"), torch.__version__):
        pytest.skip(f"only {made.processor} with torch {made.versions['torch']} rounds alike")
    replayed, stored = replayed_and_stored("table4-small", line, "torch", cifar10)
    assert replayed == pytest.approx(stored, rel=1e-6)


def test_the_other_oracle_sees_every_true_label(downloads):
    clean, oracle = (
        load_data(small(**changes), downloads).training
        for changes in ({"eps": 0}, {"column": "oracle", "oracle": "true_labels"})
    )
    assert len(oracle.labels) == 300
    assert np.array_equal(oracle.labels, clean.labels)


def test_augmentation_changes_the_images_of_each_epoch_and_nothing_else(downloads):
    (first, second), (plain, _) = (
        trained(small(augment=augment), downloads)[0].calls for augment in (True, False)
    )
    assert (first["moves"] != second["moves"]).mean() > 0.95
    np.testing.assert_equal(first | {"moves": None}, plain)


def test_the_cosine_is_pytorchs():
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 16)
    for rate in learning_rates(small(learning_rate=0.1, epochs=16, schedule="cosine")):
        assert [rate] == pytest.approx(scheduler.get_last_lr())
        optimiser.step()
        scheduler.step()


@pytest.mark.parametrize("column", ["sgd", "self"])
def test_validation_is_never_trained_on_and_picks_the_epoch_that_is_tested(downloads, column):
    spec = small(column=column, validation=0.2, epochs=25, evaluate_every_epoch=True)
    watched, metrics, _ = trained(spec, downloads)
    held_out = {image.tobytes() for image in load_data(spec, downloads).training.inputs[:60]}
    stepped_on = np.concatenate([call["x"] for call in watched.calls]).reshape(-1, 1, 28, 28)
    assert not held_out & {image.tobytes() for image in stepped_on}
    by_epoch = metrics.curves["test_accuracy"]
    assert metrics.picked_epoch == 1 + np.argmax(metrics.curves["validation_accuracy"]) < 25
    assert metrics.test_accuracy == by_epoch[metrics.picked_epoch - 1]
    assert metrics.validation_accuracy == max(metrics.curves["validation_accuracy"])
    assert metrics.last_accuracy == by_epoch[-1]


def test_how_well_wrong_labels_are_found_equals_scikit_learns(downloads):
    training = finished(small(column="auto", train_size=1500, epochs=6), downloads)
    metrics, wrong, margins = (
        training.outcome().metrics,
        training.data.wrong,
        training.areas_under_the_margin(),
    )
    dropped = ~np.isin(range(1500), training.method.kept)
    for prefix, scores, flagged in [
        ("", training.method.suspicion, dropped),
        ("margin_", -margins, margins < 0),
    ]:
        ours = [metrics[prefix + name] for name in ("auc", "precision", "recall")]
        theirs = [roc_auc_score(wrong, scores)]
        theirs += [score(wrong, flagged) for score in (precision_score, recall_score)]
        assert ours == pytest.approx(theirs, abs=1e-6)
    assert metrics["kept_share"] == pytest.approx(1 - dropped.mean(), abs=1e-6)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("column", ["sgd", 0.5])
def test_the_margin_of_a_network_that_stands_still_is_that_of_its_logits(downloads, engine, column):
    training = finished(small(column=column, learning_rate=1e-30, dropout=0), downloads, engine)
    inputs, labels = training.data.training
    logits = training.engine.logits(inputs)
    margins = [
        row[label] - np.delete(row, label).max() for row, label in zip(logits, labels, strict=True)
    ]
    assert training.areas_under_the_margin() == pytest.approx(margins, abs=1e-5)


def test_what_given_labels_cannot_tell_is_null(downloads):
    _, metrics, _ = trained(small(noise="given", eps=0, column="auto"), downloads)
    assert [metrics.noise_rate, metrics.clean_share, metrics.auc, metrics.margin_auc] == [None] * 4
    assert "clean_share" not in metrics.curves


def test_the_curves_by_class_end_at_the_accuracies_by_class(downloads):
    _, metrics, _ = trained(small(curves_by_class=True), downloads)
    assert [metrics.curves[f"class_{label}"][-1] for label in range(10)] == metrics.class_accuracy


def test_auto_filters_even_in_a_short_run(downloads):
    short = {"noise": "random", "eps": 0.4, "train_size": 500, "epochs": 5}
    auto, sgd = (trained(small(**short, column=name), downloads)[1] for name in ("auto", "sgd"))
    assert auto.clean_share > sgd.clean_share


def test_auto_beats_sgd_in_six_epochs_of_pair_noise(downloads):
    short = {"noise": "pair", "eps": 0.4, "train_size": 4000, "epochs": 6}
    auto, sgd = (trained(small(**short, column=name), downloads)[1] for name in ("auto", "sgd"))
    assert auto.test_accuracy > sgd.test_accuracy + 3


@pytest.mark.parametrize(
    ("noise", "count"), [("human-aggregate", 4505), ("human-random1", 8617), ("human-worst", 20104)]
)
def test_peoples_labels_are_wrong_as_often_as_their_authors_say(cifar10n, noise, count):
    spec = small(dataset="cifar10", noise=noise, eps=0, train_size=50_000)
    training, _ = CIFAR10.load(cifar10n / "cifar10")
    rows, given, true = load_data(spec, cifar10n).labelling
    assert np.array_equal(true, training.labels[rows])
    assert np.sum(given != true) == count
