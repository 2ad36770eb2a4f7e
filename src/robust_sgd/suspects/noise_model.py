"""Fit a model of the true classes and of the label noise to predictions of the given labels.

The probability of label j for a row x is modelled as Σₖ p(k | x) · T[k, j]. Here p is that of the
true class k, a softmax of the weighted log-predictions, and T is the noise transition matrix. Both
are fitted by penalised maximum likelihood.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax

from robust_sgd.inputs.features import Integers

Array = NDArray[np.float64]
LEAST_CHANCE = 0.01
PULL_OF_WEIGHTS, PULL_OF_BIASES, PULL_TO_EVEN_NOISE = 0.05, 0.5, 0.15
"""The precisions of Gaussian priors on the parameters, which matter when there are few rows."""
LEAST_NOISE, MOST_NOISE = 0.001, 0.5
MOST_FITTED_ROWS, MOST_FITTED_NUMBERS = 20_000, 1_000_000
ROUNDS_OF_EM = 20


class NoiseModel(NamedTuple):
    chances: Array
    """The probability of each true class given a row's features, as rows × classes."""
    transitions: Array
    """The probability of each label given the true class, as true classes × labels."""

    def posterior(self, labels: Integers) -> Array:
        """The probability of each true class given a row's features and its label."""
        joint = self.chances * self.transitions.T[labels]
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def sharpened(self, labels: Integers, power: float) -> "NoiseModel":
        """The model with its chances raised to a power, and its noise fitted to those by EM."""
        chances = self.chances**power
        model = self._replace(chances=chances / chances.sum(axis=1, keepdims=True))
        for _ in range(ROUNDS_OF_EM):
            counts = label_counts(model.posterior(labels).T, labels) + 1 / len(self.transitions)
            model = model._replace(transitions=counts / counts.sum(axis=1, keepdims=True))
        return model


def label_counts(posterior: Array, labels: Integers) -> Array:
    """The expected count of each true class and label, from a posterior of classes × rows."""
    return np.stack([np.bincount(labels, each, len(posterior)) for each in posterior])


def model_of(values: Array, evidence: Array) -> NoiseModel:
    """The model with these parameters, for log-predictions of shape models × classes × rows.

    `values` holds each model's weight, each class's bias, the log-odds of any one wrong label
    against the true one, and an offset to those log-odds for each true class and label.
    """
    models, classes, _ = evidence.shape
    weights, biases, noise, offsets = np.split(values, np.cumsum([models, classes, 1]))
    chances = softmax(np.tensordot(weights, evidence, 1) + biases[:, None], axis=0)
    log_odds = (1 - np.eye(classes)) * (noise + offsets.reshape(classes, classes))
    return NoiseModel(chances.T, softmax(log_odds, axis=1))


def cost_and_gradient(values: Array, evidence: Array, labels: Integers) -> tuple[float, Array]:
    models, classes, _ = evidence.shape
    chances, transitions = model_of(values, evidence)
    joint = chances.T * transitions.take(labels, axis=1)
    likelihoods = joint.sum(axis=0)
    posterior = joint / likelihoods
    surprise, counts = chances.T - posterior, label_counts(posterior, labels)
    excess = (1 - np.eye(classes)) * (counts.sum(axis=1, keepdims=True) * transitions - counts)
    gradient = np.concatenate(
        [np.tensordot(evidence, surprise, 2), surprise.sum(axis=1), [excess.sum()], excess.ravel()]
    )
    # With many classes, each pair of them has too few rows to show a noise rate of its own.
    strengths = PULL_OF_WEIGHTS, PULL_OF_BIASES, 0, PULL_TO_EVEN_NOISE * max(1, classes / 10)
    pulls = np.repeat(strengths, [models, classes, 1, classes**2]) * values
    return float(pulls @ values / 2 - np.log(likelihoods).sum()), gradient + pulls


def fit_noise_model(predictions: list[Array], labels: Integers) -> NoiseModel:
    """Fit the model to some classifiers' out-of-fold probabilities, each of rows × classes."""
    models, (rows, classes) = len(predictions), predictions[0].shape
    evidence = np.log(np.array([each.T for each in predictions], float) + LEAST_CHANCE / classes)
    fitted = np.random.default_rng(0).permutation(rows)
    fitted = fitted[: min(MOST_FITTED_ROWS, MOST_FITTED_NUMBERS // classes)]
    data = evidence.take(fitted, axis=2), labels[fitted]

    shares = np.array([LEAST_NOISE, 0.1, MOST_NOISE])
    least, usual, most = np.log(shares / (1 - shares) / (classes - 1))
    sizes = [models, classes, 1, classes**2]
    low = np.repeat([0, -np.inf, least, -np.inf], sizes)
    high = np.repeat([np.inf, np.inf, most, np.inf], sizes)
    # A parameter that bears on more rows is more curved. Evening that out saves most iterations.
    scales = np.sqrt(np.repeat([2, 1 / classes, 1, classes**-2], sizes))

    def scaled_cost(scaled: Array) -> tuple[float, Array]:
        cost, gradient = cost_and_gradient(scaled / scales, *data)
        return cost, gradient / scales

    start, bounds = np.repeat([1, 0, usual, 0], sizes) * scales, np.c_[low * scales, high * scales]
    options = {"maxiter": 200, "ftol": 1e-8}
    best = minimize(scaled_cost, start, (), "L-BFGS-B", True, bounds=bounds, options=options)
    return model_of(best.x / scales, evidence)
