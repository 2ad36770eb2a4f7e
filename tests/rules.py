"""Methods and epochs for tests that drive an engine by hand."""

import numpy as np

from robust_sgd.networks.method import Method, Task
from robust_sgd.training.epochs import Epoch
from robust_sgd.training.methods.mkl import MklSgd

TASK = Task(np.zeros(200, np.int64), classes=10, learning_rates=[0.05])
PLAIN = Method(TASK)


def lowest(keep, **settings):
    return MklSgd(TASK._replace(**settings), keep)


def stepped(engine, method, examples, batches, masks):
    return engine.train(method, examples, Epoch(0, batches, masks))
