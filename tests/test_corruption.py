import shutil

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from robust_sgd.datasets.corruption import NoisyLabels, corrupt
from robust_sgd.datasets.readers import read_labels
from robust_sgd.errors import UserError
from robust_sgd.study.reference import sources
from robust_sgd.study.runs import load_examples

TRUE = np.arange(30_000) % 10


@pytest.mark.parametrize("noise", ["directed", "random"])
@pytest.mark.parametrize("eps", [0, 0.1, 0.4])
def test_exactly_the_marked_labels_are_wrong_and_at_the_asked_rate(noise, eps):
    noisy = corrupt(TRUE, 20_000, noise, eps, seed=0)
    assert len(set(noisy.subset)) == 20_000
    assert np.array_equal(noisy.labels != TRUE[noisy.subset], noisy.wrong)
    assert binomtest(noisy.wrong.sum(), 20_000, eps).pvalue > 0.001


def test_directed_noise_maps_each_class_to_one_other():
    noisy = corrupt(TRUE, 5000, "directed", 0.4, seed=1)
    pairs = set(zip(TRUE[noisy.subset][noisy.wrong], noisy.labels[noisy.wrong], strict=True))
    assert pairs == {(label, (label + 2) % 10) for label in range(10)}


def test_random_noise_is_uniform_over_the_nine_other_classes():
    noisy = corrupt(TRUE, 30_000, "random", 0.4, seed=2)
    counts = np.zeros((10, 10))
    np.add.at(counts, (TRUE[noisy.subset][noisy.wrong], noisy.labels[noisy.wrong]), 1)
    assert not counts.diagonal().any()
    assert chisquare(counts[~np.eye(10, dtype=bool)]).pvalue > 0.001


def test_a_seed_fixes_the_subset_and_a_higher_rate_hits_a_superset():
    low, high = corrupt(TRUE, 500, "directed", 0.1, 3), corrupt(TRUE, 500, "random", 0.3, 3)
    assert np.array_equal(low.subset, high.subset)
    assert high.wrong[low.wrong].all()
    assert not np.array_equal(low.subset, corrupt(TRUE, 500, "directed", 0.1, 4).subset)


def test_training_gets_the_saved_noisy_labels_and_the_test_set_its_true_ones(
    digits_folder, tmp_path
):
    source = sources()["digits"]
    noisy = corrupt(read_labels(source, digits_folder, "train"), 300, "random", 0.9, seed=0)
    noisy.save(tmp_path / "labels.npz")
    training, test = load_examples(source, digits_folder, NoisyLabels.load(tmp_path / "labels.npz"))
    assert np.array_equal(training.labels, noisy.labels)
    assert np.array_equal(test.labels, np.repeat(range(10), 100))
    assert not {x.tobytes() for x in training.images} & {x.tobytes() for x in test.images}


def test_a_file_damaged_after_its_download_is_not_used(digits_folder, tmp_path):
    shutil.copytree(digits_folder, tmp_path, dirs_exist_ok=True)
    file = tmp_path / "train-labels-idx1-ubyte"
    file.write_bytes(file.read_bytes()[:-1] + b"\0")
    with pytest.raises(UserError, match="Replace or delete it"):
        read_labels(sources()["digits"], tmp_path, "train")
