"""CIFAR-10's network on the torch engine: BatchNorm, devices and the real data."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from robust_sgd.datasets.readers import read_labels, read_pixels, standardise
from robust_sgd.networks.architectures import resnet18
from robust_sgd.networks.torch_engine import TorchEngine
from robust_sgd.study.reference import sources

RNG = np.random.default_rng(0)
IMAGES, LABELS = RNG.normal(size=(48, 3, 32, 32)).astype(np.float32), RNG.integers(10, size=48)
BATCHES, NO_MASKS = np.arange(48).reshape(3, 16), np.zeros((3, 2, 16, 0), bool)


def test_the_full_width_has_resnet18s_parameter_count():
    assert sum(each.numel() for each in resnet18(64, seed=0).parameters()) == 11_173_962


def test_a_step_is_a_plain_step_on_the_kept_samples_alone():
    engine = TorchEngine(resnet18(4, seed=0))
    scorer, plain = copy.deepcopy(engine.model), copy.deepcopy(engine.model)
    x, y = torch.tensor(IMAGES[:16]), torch.tensor(LABELS[:16])
    [kept] = engine.train(IMAGES, LABELS, BATCHES[:1], NO_MASKS[:1], 0.6, 0.05).kept

    by_batch_statistics = cross_entropy(scorer.train()(x), y, reduction="none")
    assert kept.tolist() == by_batch_statistics.argsort()[:9].tolist()
    cross_entropy(plain(x[kept]), y[kept]).backward()
    torch.optim.SGD(plain.parameters(), 0.05).step()
    torch.testing.assert_close(engine.model.state_dict(), plain.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("keep", [1.0, 0.5])
def test_running_statistics_move_once_a_step_and_never_in_evaluation(keep):
    engine = TorchEngine(resnet18(4, seed=0))
    engine.train(IMAGES, LABELS, BATCHES, NO_MASKS, keep, 0.05)
    engine.logits(IMAGES)
    norms = [each for each in engine.model.modules() if isinstance(each, nn.BatchNorm2d)]
    assert [int(norm.num_batches_tracked) for norm in norms] == [3] * 20


@pytest.mark.parametrize("truncated", [False, True])
def test_an_epoch_reads_no_value_back_and_the_data_stays_on_the_device(truncated):
    engine = TorchEngine(resnet18(4, seed=0), "meta", truncated)
    losses, kept = engine.enqueue(IMAGES, LABELS, BATCHES, NO_MASKS, 0.5, 0.05)
    assert (losses.shape, kept.shape) == ((3,), (3, 8))
    assert engine.resident(IMAGES) is engine.resident(IMAGES)
    with pytest.raises(RuntimeError, match="meta"):  # as any read would have
        losses[0].item()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_takes_the_same_first_step():
    cpu, gpu = (
        TorchEngine(resnet18(4, seed=0), device).train(IMAGES, LABELS, BATCHES, NO_MASKS, 0.5, 0.05)
        for device in ("cpu", "cuda")
    )
    assert set(gpu.kept[0]) == set(cpu.kept[0])
    assert gpu.loss[0] == pytest.approx(cpu.loss[0], rel=1e-2)


def test_the_real_data_is_read_whole_and_standardised(cifar_folder):
    source = sources()["cifar10"]
    labels = read_labels(source, cifar_folder, "train")
    assert labels[:5].tolist() == [6, 9, 9, 4, 1]  # frog, truck, truck, deer, car
    assert np.bincount(labels).tolist() == [5000] * 10
    assert tuple(np.bincount(read_labels(source, cifar_folder, "t10k"))) == source.test_class_sizes
    images = standardise(read_pixels(source, cifar_folder, "train")[::5])
    assert images.mean((0, 2, 3), float) == pytest.approx([0] * 3, abs=0.02)
    assert images.std((0, 2, 3), float) == pytest.approx([1] * 3, abs=0.02)
