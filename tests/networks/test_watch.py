"""With `watch`, one step from 0 on |w − 4| ends at 4, whatever a trainer does in between."""

import copy
import functools

import pytest
import torch
import torch.utils.checkpoint
from torch import nn

from robust_sgd.networks import Truncated, TruncatedAdagrad


@pytest.fixture
def w():
    return nn.Parameter(torch.zeros(1))


@pytest.fixture(params=[Truncated, TruncatedAdagrad])
def optimiser(w, request):
    return request.param([w], lr=1000)


def distance(w, target=4):
    return (w - target).abs().sum()


@pytest.mark.parametrize("clip", [nn.utils.clip_grad_norm_, nn.utils.clip_grad_value_])
def test_scaling_accumulating_and_clipping(w, optimiser, clip):
    scaler = torch.amp.GradScaler("cpu")
    for target in (2, 6, 3, 5):
        loss = optimiser.watch(10 * distance(w, target))
        loss /= 4
        scaler.scale(loss).backward()
    scaler.unscale_(optimiser)
    clip([w], 0.1)
    scaler.step(optimiser)
    assert w.item() == pytest.approx(4)


def test_a_clipped_step_ends_where_the_tangent_reaches_the_bound():
    w, slopes = nn.Parameter(torch.zeros(2)), torch.tensor([1.0, 30.0])
    optimiser = Truncated([w], lr=1000, lower_bound=-3)
    (optimiser.watch(7 - slopes @ w) * 64).backward()
    nn.utils.clip_grad_value_([w], 1)
    optimiser.step()
    assert w.tolist() == pytest.approx([10 / 31, 10 / 31])


def test_a_short_step_is_that_of_sgd_on_the_gradient_in_place(w):
    optimiser = Truncated([w], lr=0.5)
    optimiser.watch(10 * distance(w)).backward()
    nn.utils.clip_grad_norm_([w], 0.1)
    optimiser.step()
    assert w.item() == pytest.approx(0.05)


@pytest.mark.parametrize("to_none", [True, False])
@pytest.mark.parametrize("factor", [50, float("inf")])
def test_a_discarded_batch_and_an_evaluation_do_not_count(w, optimiser, to_none, factor):
    optimiser.watch(factor * distance(w, 99)).backward()
    nn.ParameterList([w]).zero_grad(to_none)
    with torch.no_grad():
        optimiser.watch(distance(w, 99))
    optimiser.watch(distance(w, 99))
    (optimiser.watch(distance(w, 2)) + optimiser.watch(distance(w, 6))).backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)
    with pytest.raises(ValueError, match="needs the loss"):
        optimiser.step()


def test_a_copy_and_a_loaded_state_still_watch(optimiser):
    optimiser = copy.deepcopy(optimiser)
    optimiser.load_state_dict(optimiser.state_dict())
    (w,) = optimiser.param_groups[0]["params"]
    optimiser.watch(distance(w)).backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)


def test_without_watch_a_closure_that_would_mislead_is_refused(w, optimiser):
    def closure(most=1000):
        (loss := distance(w)).backward()
        nn.utils.clip_grad_norm_([w], most)
        return loss

    with pytest.raises(ValueError, match=r"clipped or scaled.*watch"):
        optimiser.step(lambda: closure(0.1))
    optimiser.zero_grad()
    closure()
    with pytest.raises(ValueError, match=r"accumulated.*watch"):
        optimiser.step(closure)
    with pytest.raises(ValueError, match=r"its own closure.*watch"):
        functools.partial(optimiser.step, closure)(None)
    assert w.item() == 0
    optimiser.zero_grad()
    optimiser.step(closure)
    assert w.item() == pytest.approx(4)


def test_a_loss_that_is_given_or_bound_is_taken_as_it_is(w, optimiser):
    (loss := distance(w)).backward()
    nn.utils.clip_grad_norm_([w], 0.1)
    optimiser.step(loss=loss * 0.1)
    assert w.item() == pytest.approx(4, abs=1e-3)
    optimiser.zero_grad()
    optimiser.step = functools.partial(optimiser.step, lambda: loss)
    (loss := distance(w, 9)).backward()
    optimiser.step()
    assert w.item() == pytest.approx(9)


@pytest.mark.parametrize("kind", [Truncated, TruncatedAdagrad])
@pytest.mark.parametrize("clamp", [torch.clamp, torch.clamp_])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_hook_that_clamps_the_gradient(w, kind, clamp, is_first):
    optimiser = None if is_first else kind([w], lr=1000)
    w.register_hook(lambda gradient: clamp(gradient, -0.1, 0.1))
    optimiser = optimiser or kind([w], lr=1000)
    optimiser.watch(10 * distance(w)).backward()
    assert w.grad.item() == pytest.approx(-0.1)
    optimiser.step()
    assert w.item() == pytest.approx(4)


@pytest.mark.parametrize("of_weights", [False, True])
@pytest.mark.parametrize("probed", ["the same loss", "an earlier one", "a later one"])
def test_a_pass_that_adds_no_gradient_does_not_count(w, optimiser, probed, of_weights):
    x = torch.ones(1, requires_grad=True)
    losses = [optimiser.watch(distance(w * x, target)) for target in (50, 4, 70)]
    probe = losses[["an earlier one", "the same loss", "a later one"].index(probed)]
    torch.autograd.grad(probe, w if of_weights else x, retain_graph=True)
    losses[1].backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)


def test_an_attack_and_then_a_step_on_its_result(w, optimiser):
    x = torch.ones(1, requires_grad=True)
    torch.autograd.grad(optimiser.watch(distance(w * x, 99)), x)
    optimiser.watch(distance(w)).backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)


def test_a_gradient_penalty_over_accumulated_batches(w, optimiser):
    for _ in range(4):
        [slope] = torch.autograd.grad(loss := distance(w), [w], create_graph=True)
        (optimiser.watch(loss + (slope.norm() - 1) ** 2) / 4).backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)


def test_parameters_that_are_swapped_when_a_state_is_loaded():
    model = nn.Linear(1, 1, bias=False)
    optimiser = Truncated(model.parameters(), lr=1000)
    torch.__future__.set_swap_module_params_on_conversion(True)
    try:
        for _ in range(2):
            optimiser.zero_grad()
            model.load_state_dict({"weight": torch.zeros(1, 1)})
            (optimiser.watch(10 * distance(model(torch.ones(1)))) / 4).backward()
            optimiser.step()
            assert model.weight.item() == pytest.approx(4)
    finally:
        torch.__future__.set_swap_module_params_on_conversion(False)


@pytest.mark.parametrize("kind", [Truncated, TruncatedAdagrad])
def test_a_lazy_layer(kind):
    model = nn.LazyLinear(1, bias=False)
    optimiser = kind(model.parameters(), lr=1000)
    optimiser.watch(distance(model(torch.ones(1)))).backward()
    optimiser.step()
    assert model.weight.item() == pytest.approx(4)


@pytest.mark.parametrize("reentrant", [True, False])
def test_activation_checkpointing(w, optimiser, reentrant):
    x = torch.ones(1, requires_grad=True)
    outputs = torch.utils.checkpoint.checkpoint(lambda x: w * x, x, use_reentrant=reentrant)
    (optimiser.watch(distance(outputs)) * 8).backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)


def test_adagrads_sums_survive_a_checkpoint_in_half_precision():
    w = nn.Parameter(torch.zeros(1, dtype=torch.float16))
    first, second = (TruncatedAdagrad([w], lr=1000) for _ in range(2))
    first.watch(300 * distance(w, 1)).backward()
    first.step()
    second.load_state_dict(copy.deepcopy(first.state_dict()))
    assert second.state[w]["sum"].item() == 90_000
    second.zero_grad()
    second.watch(distance(w)).backward()
    second.step()
    assert w.item() == pytest.approx(4, abs=0.01)


def test_an_earlier_gradient_that_was_not_watched_is_no_part_of_the_tangent(w, optimiser):
    distance(w).backward()
    optimiser.watch(distance(w)).backward()
    optimiser.step()
    assert w.item() == pytest.approx(4)
