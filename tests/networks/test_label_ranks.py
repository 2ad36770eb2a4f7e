import io
from collections import defaultdict

import numpy as np
import pytest
import torch
from scipy.stats import percentileofscore

from robust_sgd.networks import KeepByLabel, keep_lowest
from robust_sgd.training.engines.fused import hooks


def batches(count, size, classes=3):
    """The higher the label, the higher its losses. Rounding makes ties."""
    torch.manual_seed(0)
    for _ in range(count):
        labels = torch.randint(classes, (size,))
        yield (torch.rand(size) + 2 * labels).round(decimals=2), labels


@pytest.mark.parametrize("size", [1, 16, 300])
def test_it_keeps_the_lowest_percentiles_among_the_latest_64_of_each_label(size):
    ours, seen, recent = KeepByLabel(0.5), defaultdict(list), np.full((3, 64), np.nan, np.float32)
    for losses, labels in batches(20 if size < 300 else 2, size):
        pairs = list(zip(losses.tolist(), labels.tolist(), strict=True))
        for loss, label in pairs:
            seen[label].append(loss)
        ranks = [round(percentileofscore(seen[y][-64:], loss, "mean"), 9) for loss, y in pairs]
        expected = sorted(range(size), key=lambda i: (ranks[i], pairs[i][0]))[: max(1, size // 2)]
        assert ours(losses, labels).tolist() == expected

        compiled, kept = np.empty(size, np.float32), np.empty(len(expected), np.int64)
        hooks.rank_by_label.py_func(losses.numpy(), labels.numpy(), recent, compiled)
        hooks.keep_lowest.py_func(compiled, losses.numpy(), kept)
        assert kept.tolist() == expected


def test_a_class_of_high_losses_keeps_its_share():
    by_label, plain, fair = KeepByLabel(0.5), [], []
    for losses, labels in batches(300, 16):
        plain.append(labels[keep_lowest(losses, 0.5)])
        fair.append(labels[by_label(losses, labels)])
    assert (torch.cat(plain) == 2).float().mean() < 0.05
    assert (torch.cat(fair) == 2).float().mean() == pytest.approx(1 / 3, abs=0.03)


def test_nan_ranks_last_and_its_state_passes_through_a_plain_torch_load():
    first, second = KeepByLabel(0.5), KeepByLabel(0.5)
    assert first(torch.tensor([torch.nan, 9.0]), torch.tensor([0, 1])).tolist() == [1]
    torch.save(first.state_dict(), file := io.BytesIO())
    second.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    np.testing.assert_equal(second.recent, first.recent)


@pytest.mark.parametrize("labels", [[0], [0, -100], [0.5, 1.0]])
def test_labels_must_be_class_numbers(labels):
    with pytest.raises(ValueError, match="labels must"):
        KeepByLabel(0.5)(torch.ones(2), torch.tensor(labels))
