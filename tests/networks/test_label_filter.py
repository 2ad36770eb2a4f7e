import io

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from robust_sgd.networks import LabelFilter


def noisy_world(sizes, transitions, seed=0):
    """True classes, noisy labels, and the outputs of a network that has learned the noise too."""
    rng = np.random.default_rng(seed)
    true = rng.permutation(np.repeat(range(len(sizes)), sizes))
    chances = np.asarray(transitions)[true]
    labels = (rng.random(len(true))[:, None] > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)

    def logits():
        return np.log(chances + 0.003) + rng.normal(0, 0.3, chances.shape)

    return true, labels, logits


def pair_noise(classes, eps):
    return (1 - eps) * np.eye(classes) + eps * np.roll(np.eye(classes), 1, axis=1)


def after_warmup(labels, logits):
    trusted = LabelFilter(labels, warmup=8)
    for _ in range(8):
        assert len(trusted.kept) == len(labels)
        trusted.update(logits())
    return trusted


@pytest.mark.parametrize(
    ("sizes", "transitions"),
    [
        ([200] * 10, np.eye(10)),
        ([400] * 10, pair_noise(10, 0.45)),
        ([500, 500], [[0.65, 0.35], [0.35, 0.65]]),
        ([900, 100], [[0.8, 0.2], [0.2, 0.8]]),
        ([1000, 300, 100], [[0.6, 0.4, 0], [0, 1, 0], [0, 0, 1]]),
        ([50] * 100, 0.6 * np.eye(100) + 0.004),
    ],
    ids=["clean", "pair", "two classes", "two unequal classes", "one-way", "100 classes"],
)
def test_it_keeps_the_right_labels_and_ranks_the_wrong_ones_first(sizes, transitions):
    true, labels, logits = noisy_world(sizes, transitions)
    trusted = after_warmup(labels, logits)
    assert len(set(trusted.kept) ^ set(np.flatnonzero(labels == true))) <= 0.01 * len(labels)
    if (labels != true).any():
        assert roc_auc_score(labels != true, trusted.suspicion) > 0.99


def test_no_class_starves_even_if_the_network_never_predicts_it():
    _, labels, logits = noisy_world([100] * 4, np.eye(4)[[0, 1, 2, 2]])
    labels = np.where((labels == 2) & (np.arange(400) % 2 == 0), 3, labels)
    trusted = after_warmup(labels, lambda: logits() - [0, 0, 0, 50])
    assert len(trusted.kept) == len(labels)


def test_an_output_that_no_label_names_takes_no_samples():
    _, labels, logits = noisy_world([100] * 3, np.eye(5)[[0, 2, 3]])
    assert len(after_warmup(labels, logits).kept) == 300


@pytest.mark.parametrize("labels", [[1, 1, 1], [0, 1, 2]])
def test_outputs_that_say_nothing_leave_every_class_some_samples(labels):
    trusted = after_warmup(labels, lambda: np.zeros((3, 3)))
    assert trusted.kept.tolist() == [0, 1, 2]
    assert np.isfinite(trusted.suspicion).all()


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_tensors_give_what_arrays_do(dtype):
    _, labels, logits = noisy_world([100] * 3, pair_noise(3, 0.2))
    outputs = torch.tensor(logits()).to(dtype).requires_grad_()
    ours = after_warmup(torch.tensor(labels), lambda: outputs)
    theirs = after_warmup(labels.tolist(), lambda: outputs.detach().double().numpy())
    assert np.array_equal(ours.suspicion, theirs.suspicion)


@pytest.mark.parametrize(
    "labels", [[], [[0, 1]], [0, -1], [0.5, 1], ["a", "b"], [0, np.nan], [0, np.inf]]
)
def test_labels_must_be_class_numbers(labels):
    with pytest.raises(ValueError, match="labels must"):
        LabelFilter(labels)


@pytest.mark.parametrize(
    "logits", [np.ones((2, 3)), np.ones((3, 2)), np.ones(3), np.full((3, 3), np.nan)]
)
def test_bad_logits_are_refused_and_change_nothing(logits):
    trusted = LabelFilter([0, 1, 2])
    before = trusted.state_dict()
    with pytest.raises(ValueError, match="logits"):
        trusted.update(logits)
    np.testing.assert_equal(trusted.state_dict(), before)


def gaussians(rng):
    labels = rng.integers(2, size=3000)
    return rng.normal(size=(3000, 2)) + np.outer(labels, [1.5, 0]), labels


def grades(rng):
    x = rng.normal(size=(3000, 3))
    score = x[:, 0] + 1.2 * rng.normal(size=3000)
    return x, np.searchsorted(np.quantile(score, [0.01, 0.04, 0.47, 0.87, 0.99]), score)


def a_rare_class(rng):
    labels = rng.choice(3, 3000, p=[0.7, 0.28, 0.02])
    return rng.normal(size=(3000, 3)) + 2 * np.eye(3)[labels], labels


def eights(rng):
    x, digit = load_digits(return_X_y=True)
    return x / 16, (digit == 8).astype(int)


@pytest.mark.parametrize("data", [gaussians, grades, a_rare_class, eights])
def test_it_drops_no_clean_label_where_classes_overlap_or_are_rare(data):
    x, labels = data(np.random.default_rng(0))
    logits = LogisticRegression().fit(x, labels).predict_log_proba(x)
    assert len(after_warmup(labels, lambda: logits).kept) == len(labels)


def test_by_default_it_starts_at_once_and_adds_an_eighth_each_update():
    true, labels, logits = noisy_world([400] * 4, pair_noise(4, 0.3))
    trusted, dropped = LabelFilter(labels), []
    for _ in range(8):
        trusted.update(logits())
        dropped.append(np.delete(labels != true, trusted.kept))
    assert np.concatenate(dropped).mean() > 0.99
    shares = np.array([len(each) for each in dropped]) / np.sum(labels != true)
    assert shares == pytest.approx(np.arange(1, 9) / 8, abs=0.06)


def test_it_holds_back_wrong_labels_that_a_weak_network_goes_on_to_memorise():
    rng = np.random.default_rng(0)
    true, labels, _ = noisy_world([500] * 10, pair_noise(10, 0.2))
    knowledge = 1.5 * np.eye(10)[true] + rng.normal(size=(5000, 10))
    dropped = {}
    for warmup in (None, 8):
        trusted, memory = LabelFilter(labels, warmup), np.zeros(5000)
        for epoch in range(20):
            memory[trusted.kept] += epoch / 8
            trusted.update(knowledge + memory[:, None] * np.eye(10)[labels])
        dropped[warmup] = np.delete(labels != true, trusted.kept)
    assert len(dropped[8]) == 0
    assert len(dropped[None]) > 400
    assert dropped[None].mean() > 0.4


@pytest.mark.parametrize("data", [gaussians, grades, a_rare_class, eights])
def test_by_default_too_it_drops_no_clean_label(data):
    x, labels = data(np.random.default_rng(0))
    logits, trusted = LogisticRegression().fit(x, labels).predict_log_proba(x), LabelFilter(labels)
    for _ in range(10):
        trusted.update(logits)
        assert len(trusted.kept) == len(labels)


def test_without_clustering_a_suspect_is_a_label_that_is_not_the_best_guess():
    _, labels, logits = noisy_world([400] * 10, pair_noise(10, 0.45))
    outputs, trusted = logits(), LabelFilter(labels, warmup=1, clustering=False)
    trusted.update(outputs)
    assert np.array_equal(trusted.suspicion > 0, outputs.argmax(axis=1) != labels)
    assert 0 < len(trusted.kept) < len(labels)


def test_its_state_passes_through_a_plain_torch_load():
    _, labels, logits = noisy_world([100] * 3, pair_noise(3, 0.2))
    first, second, outputs = after_warmup(labels, logits), LabelFilter(labels), logits()
    torch.save(first.state_dict(), file := io.BytesIO())
    second.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    for trusted in (first, second):
        trusted.update(outputs)
    np.testing.assert_equal(vars(second), vars(first))


def test_a_released_state_of_plain_arrays_loads_too():
    _, labels, logits = noisy_world([100] * 3, pair_noise(3, 0.2))
    first, second = after_warmup(labels, logits), LabelFilter(labels)
    released = ["_classes", "_labels", "_warmup", "_updates", "_average", "_clusters", "kept"]
    second.load_state_dict({name: vars(first)[name] for name in [*released, "suspicion"]})
    assert np.array_equal(second.kept, first.kept)


@pytest.mark.parametrize("others", [[0, 1, 0, 1, 0, 1], [1, 0, 1, 0]])
def test_the_state_of_a_filter_with_other_labels_is_refused(others):
    trusted = LabelFilter(others)
    with pytest.raises(ValueError, match="other labels"):
        trusted.load_state_dict(LabelFilter([0, 1, 0, 1]).state_dict())
    assert len(trusted.kept) == len(others)
