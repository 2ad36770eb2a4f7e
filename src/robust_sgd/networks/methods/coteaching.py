"""Co-teaching (Han et al., 2018)."""

from robust_sgd.networks.method import Network, Task
from robust_sgd.networks.methods.mkl import MklSgd

FALLING_EPOCHS = 10
LEAST_KEPT = 0.01


class Coteaching(MklSgd):
    """Two networks, each of which steps on the other's lowest losses. The first is tested.

    As in its authors' code, the kept share falls evenly from 1 in the first epoch to 1 − τ in the
    tenth, and the kept count is rounded down. τ is `forget` times the nominal noise rate.
    """

    title = "Co-teaching"
    told = "the noise rate"
    has_peer = True

    def __init__(self, task: Task, forget: float = 1.0) -> None:
        if not forget >= 0:
            raise ValueError(f"forget must be at least 0, not {forget}")
        super().__init__(task, keep=1.0)
        assert task.nominal_rate is not None
        self.forget_rate = forget * task.nominal_rate

    def end_epoch(self, network: Network) -> None:
        progress = min(network.epochs_done / (FALLING_EPOCHS - 1), 1)
        self.keep = max(1 - self.forget_rate * progress, LEAST_KEPT)
