import copy

import numpy as np
import pytest
import torch
from torch import nn

from robust_sgd.convex import step
from robust_sgd.networks import Truncated, TruncatedAdagrad


def parameter(*values, gradient=None, dtype=torch.float64):
    result = nn.Parameter(torch.tensor(values, dtype=dtype))
    result.grad = None if gradient is None else torch.tensor(gradient, dtype=dtype)
    return result


@pytest.mark.parametrize("by_closure", [True, False])
def test_it_equals_the_convex_solver_step_for_step_under_a_scheduler(by_closure):
    rng = np.random.default_rng(0)
    x, head, tail = np.ones(3), parameter(1), parameter(1, 1)
    optimiser = Truncated([{"params": [head]}, {"params": [tail]}], lr=1.0)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda t: (t + 1) ** -0.6)
    for t in range(1, 100):
        a, b = rng.normal(size=3), rng.normal()

        def closure(a=a, b=b):
            optimiser.zero_grad()
            loss = (torch.cat([head, tail]) @ torch.tensor(a) - b) ** 2 / 2
            loss.backward()
            return loss

        optimiser.step(closure) if by_closure else optimiser.step(loss=closure())
        scheduler.step()
        x = step(x, a, b, t**-0.6, "squared", "truncated")
        np.testing.assert_allclose(torch.cat([head, tail]).detach(), x)


def test_groups_share_one_norm_and_keep_their_own_rates():
    slow, fast = parameter(0, gradient=[3]), parameter(0, gradient=[4])
    groups = [{"params": [slow], "lr": 0.1}, {"params": [fast]}]
    Truncated(groups, lr=100, lower_bound=-5).step(loss=20.0)  # (20 + 5)/25 = 1
    assert (slow.item(), fast.item()) == pytest.approx((-0.3, -4))


@pytest.mark.parametrize(
    ("gradient", "loss"),
    [
        (None, 1),
        ([0], 1),
        ([0], 0),
        ([1], -1),
        ([1], torch.nan),
        ([torch.inf], 1),
        ([torch.nan], 1),
    ],
)
def test_degenerate_input_gives_no_step(gradient, loss):
    w = parameter(2, gradient=gradient)
    Truncated([w, parameter(1)], lr=1).step(loss=torch.tensor(float(loss)))
    assert w.item() == 2


def test_half_precision_does_not_overflow():
    w = parameter(0, 0, gradient=[6e4, 6e4], dtype=torch.float16)
    Truncated([w], lr=1).step(loss=1.2e5)
    assert w.tolist() == pytest.approx([-1, -1], rel=1e-2)


def test_sparse_gradients_step_as_dense_ones():
    def stepped(sparse):
        table = nn.Embedding.from_pretrained(torch.ones(4, 2), freeze=False, sparse=sparse)
        loss = table(torch.tensor([1, 1, 3])).square().sum()
        loss.backward()
        Truncated(table.parameters(), lr=10).step(loss=loss)
        return table.weight

    torch.testing.assert_close(stepped(True), stepped(False))


def test_its_state_dict_carries_the_settings():
    w = parameter(0, gradient=[1])
    restored = Truncated([w], lr=0.001)
    restored.load_state_dict(copy.deepcopy(Truncated([w], lr=9, lower_bound=1).state_dict()))
    restored.step(loss=3.0)
    assert w.item() == -2


def test_it_reads_no_value_back():
    layer = nn.Linear(3, 1, device="meta")  # whose tensors have no values to read
    loss = layer(torch.ones(3, device="meta")).square().sum()
    loss.backward()
    assert Truncated(layer.parameters(), lr=1).step(loss=loss) is loss


def test_misuse_is_explained():
    optimiser = Truncated([parameter(0, gradient=[1])], lr=1)
    with pytest.raises(ValueError, match="needs the loss"):
        optimiser.step()
    with pytest.raises(ValueError, match="by that keyword"):
        optimiser.step(torch.tensor(1.0))
    with pytest.raises(ValueError, match="one number"):
        optimiser.step(loss=torch.ones(2))
    with pytest.raises(ValueError, match="lr"):
        Truncated([parameter(0)], lr=-1)


@pytest.mark.parametrize("rate", [1e-3, 1e3])
def test_truncated_adagrad_is_its_formula(rate):
    torch.manual_seed(0)
    A, b = torch.randn(20, 4, 6, dtype=torch.float64), torch.randn(20, 4, dtype=torch.float64)
    parts = [torch.zeros(3, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    optimiser = TruncatedAdagrad([{"params": [each]} for each in parts], rate, lower_bound=-0.1)
    x, squares = torch.zeros(6, dtype=torch.float64), 0
    for rows, targets in zip(A, b, strict=True):
        optimiser.zero_grad()
        loss = (rows @ torch.cat(parts) - targets).square().sum() / 2
        loss.backward()
        optimiser.step(loss=loss)
        residuals = rows @ x - targets
        g = rows.T @ residuals
        squares += g**2
        h = squares.sqrt() + 1e-10
        x = x - min(rate, (residuals @ residuals / 2 + 0.1) / (g**2 / h).sum()) * g / h
    torch.testing.assert_close(torch.cat(parts).detach(), x)


def test_a_step_that_is_not_finite_leaves_adagrads_sums_usable():
    w = torch.zeros(1, requires_grad=True)
    optimiser = TruncatedAdagrad([w], lr=1000)
    for scale in (torch.nan, 1):
        optimiser.zero_grad()
        loss = scale * (w - 4).abs().sum()
        loss.backward()
        optimiser.step(loss=loss)
    assert w.item() == pytest.approx(4)
