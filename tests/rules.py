"""Rules for tests that drive an engine by hand."""

import numpy as np

from robust_sgd.networks.engine import Rule
from robust_sgd.networks.method import Method, Task
from robust_sgd.networks.methods.mkl import MklSgd

TASK = Task(np.zeros(200, np.int64), classes=10, learning_rates=[0.05])
PLAIN = Rule(Method(TASK))


def lowest(keep):
    return PLAIN._replace(select_from=MklSgd(TASK, keep))
