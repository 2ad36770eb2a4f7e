"""The library inside real training code."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

from robust_sgd.networks import Truncated, keep_lowest, scoring


@pytest.mark.slow
def test_replicas_take_the_step_of_the_mean_loss_and_shards_are_refused(tmp_path):
    script = Path(__file__).with_name("two_ranks.py")
    commands = ([sys.executable, script, rank, tmp_path / "meeting"] for rank in "01")
    ranks = [subprocess.Popen(each, stdout=subprocess.PIPE, text=True) for each in commands]
    for rank in ranks:
        outcomes = json.loads(rank.communicate(timeout=200)[0].splitlines()[-1])
        for name in ("given", "closure", "watched", "built late"):
            assert outcomes.pop(name) == pytest.approx(4)
        assert len(outcomes) == 4
        assert all("sharded" in message for message in outcomes.values()), outcomes


@pytest.mark.parametrize("setting", ["weight_decay", "momentum", "maximize"])
def test_another_optimisers_setting_is_refused_and_not_ignored(setting):
    w = torch.zeros(1, requires_grad=True)
    Truncated([{"params": [w], setting: 0}], lr=1)
    with pytest.raises(ValueError, match=f"has no {setting}"):
        Truncated([{"params": [w], setting: 0.9}], lr=1)


def test_a_closure_may_skip_a_batch_but_not_hide_its_loss():
    w = torch.zeros(1, requires_grad=True)
    optimiser = Truncated([w], lr=1)
    assert optimiser.step(lambda: None) is None
    assert w.item() == 0
    with pytest.raises(ValueError, match="needs the loss"):
        optimiser.step(lambda: w.sum().backward())


def test_ignored_targets_are_neither_kept_nor_counted():
    losses, among = torch.tensor([0, 3, 0, 1, 2, 4.0]), torch.tensor([0, 1, 0, 1, 1, 1]).bool()
    assert keep_lowest(losses, 0.5, among).tolist() == [3, 4]
    assert keep_lowest(losses, 0.5, among & False).tolist() == []
    with pytest.raises(ValueError, match="boolean mask"):
        keep_lowest(losses, 0.5, torch.arange(6))


def test_a_rejected_sample_leaves_no_trace_in_batch_norm():
    norm, x = nn.BatchNorm1d(1, momentum=1), torch.tensor([[0.0], [2.0], [1000.0]])
    with scoring(norm):
        kept = keep_lowest(norm(x).flatten(), keep=0.7)
    norm(x[kept])
    assert (norm.num_batches_tracked, norm.running_mean, norm.running_var) == (1, 1, 2)


@pytest.mark.parametrize(
    "layer",
    [
        nn.InstanceNorm1d(2, track_running_stats=True),
        nn.utils.parametrizations.spectral_norm(nn.Linear(3, 3)),
    ],
)
def test_scoring_leaves_every_buffer_as_it_was(layer):
    nn.init.uniform_(next(layer.buffers()))
    before = [each.clone() for each in layer.buffers()]
    with scoring(layer):
        layer(torch.rand(4, 2, 3))
    assert all(map(torch.equal, before, layer.buffers()))


def test_weights_get_gradients_after_scoring_under_autocast():
    layer, x = nn.Linear(2, 1), torch.ones(1, 2)
    with torch.autocast("cpu"):
        with scoring(layer):
            layer(x)
        layer(x).sum().backward()
    assert layer.weight.grad.tolist() == [[1, 1]]
