"""CIFAR-10's network on the torch engine: BatchNorm, devices and the real data."""

import copy

import numpy as np
import pytest
import torch
from rules import PLAIN, lowest, stepped
from torch import nn
from torch.nn.functional import cross_entropy

from robust_sgd.training.architectures import Blueprint
from robust_sgd.training.datasets.built_in import CIFAR10
from robust_sgd.training.engines.autograd.engine import TorchEngine, start
from robust_sgd.training.engines.interface import Optimisation
from robust_sgd.training.epochs import Epoch, Examples

RNG = np.random.default_rng(0)
IMAGES, LABELS = RNG.normal(size=(48, 3, 32, 32)).astype(np.float32), RNG.integers(10, size=48)
BATCHES, NO_MASKS = np.arange(48).reshape(3, 16), np.zeros((3, 2, 16, 0), bool)
EXAMPLES, HALF = Examples(IMAGES, LABELS), lowest(0.5)


def resnet(width=4, device="cpu", model="linear", name="resnet18"):
    blueprint = Blueprint(name, (3, 32, 32), 10, width, dropout=0, seed=0)
    return start([blueprint], Optimisation(model), device)


def test_the_full_width_has_resnet18s_parameter_count():
    assert sum(each.numel() for each in resnet(64).networks[0].parameters()) == 11_173_962


def test_a_step_is_a_plain_step_on_the_kept_samples_alone():
    engine = resnet()
    scorer, plain = copy.deepcopy(engine.networks[0]), copy.deepcopy(engine.networks[0])
    x, y = torch.tensor(IMAGES[:16]), torch.tensor(LABELS[:16])
    [chosen] = stepped(engine, lowest(0.6), EXAMPLES, BATCHES[:1], NO_MASKS[:1]).kept

    by_batch_statistics = cross_entropy(scorer.train()(x), y, reduction="none")
    kept = by_batch_statistics.argsort()[:9]
    assert set(np.flatnonzero(chosen)) == set(kept.tolist())
    cross_entropy(plain(x[kept]), y[kept]).backward()
    torch.optim.SGD(plain.parameters(), 0.05).step()
    torch.testing.assert_close(engine.networks[0].state_dict(), plain.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("rule", [PLAIN, HALF])
def test_running_statistics_move_once_a_step_and_never_in_evaluation(rule):
    engine = resnet()
    stepped(engine, rule, EXAMPLES, BATCHES, NO_MASKS)
    engine.logits(IMAGES)
    norms = [each for each in engine.networks[0].modules() if isinstance(each, nn.BatchNorm2d)]
    assert [int(norm.num_batches_tracked) for norm in norms] == [3] * 20


@pytest.mark.parametrize("model", ["linear", "truncated", "truncated_adagrad"])
def test_an_epoch_reads_no_value_back_and_the_data_stays_on_the_device(model):
    engine = resnet(device="meta", model=model)
    losses, kept, _ = engine.enqueue(HALF, EXAMPLES, Epoch(0, BATCHES, NO_MASKS))
    assert (losses.shape, kept.shape) == ((3, 1), (3, 16))
    assert engine.resident(IMAGES) is engine.resident(IMAGES)
    with pytest.raises(RuntimeError, match="meta"):  # as any read would have
        losses[0].item()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_takes_the_same_first_step():
    cpu, gpu = (
        stepped(resnet(device=device), HALF, EXAMPLES, BATCHES, NO_MASKS)
        for device in ("cpu", "cuda")
    )
    assert np.array_equal(gpu.kept[0], cpu.kept[0])
    assert gpu.loss[0] == pytest.approx(cpu.loss[0], rel=1e-2)


def test_the_real_data_is_read_whole_and_standardised(cifar10):
    training, test = CIFAR10.load(cifar10 / "cifar10")
    assert training.labels[:5].tolist() == [6, 9, 9, 4, 1]  # frog, truck, truck, deer, car
    assert np.bincount(training.labels).tolist() == [5000] * 10
    assert tuple(np.bincount(test.labels)) == CIFAR10.contents.test_class_sizes
    images = CIFAR10.prepare(training.inputs[::5])
    assert images.mean((0, 2, 3), float) == pytest.approx([0] * 3, abs=0.02)
    assert images.std((0, 2, 3), float) == pytest.approx([1] * 3, abs=0.02)


def test_the_original_stem_gives_the_published_count_of_parameters():
    from robust_sgd.training.modules import resnet18_7x7

    network = resnet18_7x7(Blueprint("", (3, 224, 224), 1000, width=64, dropout=0, seed=0))
    assert sum(each.numel() for each in network.parameters()) == 11_689_512


def test_in_one_pass_batch_norm_sees_the_whole_batch():
    engine = resnet()
    plain = copy.deepcopy(engine.networks[0])
    stepped(engine, lowest(0.5, one_pass=True), EXAMPLES, BATCHES[:1], NO_MASKS[:1])
    losses = cross_entropy(
        plain(torch.tensor(IMAGES[:16])), torch.tensor(LABELS[:16]), reduction="none"
    )
    losses.sort().values[:8].mean().backward()
    torch.optim.SGD(plain.parameters(), 0.05).step()
    torch.testing.assert_close(engine.networks[0].state_dict(), plain.state_dict())


def test_convnet5_has_its_widths_and_strides():
    network = resnet(32, name="convnet5").networks[0]
    layers = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
    sizes = [(each.out_channels, each.stride[0]) for each in layers]
    assert sizes == [(32, 2), (64, 2), (64, 1), (128, 2), (128, 1)]


@pytest.mark.filterwarnings("ignore:for scale")
def test_resumed_moments_lie_on_the_device_even_for_a_parameter_of_no_dimensions():
    network = nn.Module()
    network.scale = nn.Parameter(torch.tensor(1.0))
    engine, number = TorchEngine([network], Optimisation("adam"), "meta"), np.ones((), np.float32)
    engine.load({"scale": number, "scale:exp_avg": number, "scale:step": number})
    devices = {name: each.device.type for name, each in engine.moments["scale"].items()}
    assert devices == {"exp_avg": "meta", "step": "cpu"}
