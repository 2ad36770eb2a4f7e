"""The built-in methods, under the names that a config gives them."""

from robust_sgd.networks.method import Method
from robust_sgd.networks.methods.auto import Auto
from robust_sgd.networks.methods.baselines import EarlyStopping, Oracle, TrueLabels
from robust_sgd.networks.methods.by_label import ByLabel
from robust_sgd.networks.methods.confident import ConfidentLearning
from robust_sgd.networks.methods.coteaching import Coteaching
from robust_sgd.networks.methods.elr import Elr
from robust_sgd.networks.methods.gce import Gce
from robust_sgd.networks.methods.itlm import Itlm
from robust_sgd.networks.methods.mkl import AtRandom, MklSgd
from robust_sgd.networks.methods.self_ensemble import SelfEnsemble

SGD, ORACLE = "sgd", "oracle"
METHODS: dict[str, type[Method]] = {
    SGD: Method,
    ORACLE: Oracle,
    "auto": Auto,
    "early-stopping": EarlyStopping,
    "gce": Gce,
    "itlm": Itlm,
    "coteaching": Coteaching,
    "elr": Elr,
    "self": SelfEnsemble,
    "cleanlab": ConfidentLearning,
}
"""By a column's `method`."""
SELECTIONS: dict[str, type[MklSgd]] = {"lowest": MklSgd, "random": AtRandom, "by_label": ByLabel}
"""By `selection`, for a column that is a kept fraction."""
ORACLES: dict[str, type[Method]] = {"clean_samples": Oracle, "true_labels": TrueLabels}
"""By `oracle`."""
LOSSES: dict[str, type[Method]] = {"gce": Gce}
"""By a column's `loss`: the methods that lend their loss to any other."""


def built_in() -> list[type[Method]]:
    return list(dict.fromkeys([*METHODS.values(), *SELECTIONS.values(), *ORACLES.values()]))
