"""Decide which labels the evidence speaks against, or that it is too poor to tell.

The probability of label j for a row x is modelled as Σₖ p(k | x) · T[k, j]. Here p is that of the
true class k, a softmax of the weighted log-predictions, and T is the noise transition matrix. Both
are fitted by penalised maximum likelihood. That ranks labels well, but cannot tell wrong ones from
classes that overlap. So its noise is believed only as far as the classes are separated.
`docs/suspects.md` has the reasons for each rule, and the data on which the constants were chosen.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import entr, ndtr, softmax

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
    of_the_classes = np.tensordot(evidence, surprise, 2), surprise.sum(axis=1)
    gradient = np.concatenate([*of_the_classes, [excess.sum()], excess.ravel()])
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


LEAST_AGREEMENT, LEAST_GAIN, LEAST_REACH, LEAST_EXPLAINED = 0.4, 10, 0.55, 1 / 3
IMPLAUSIBLE = 0.1
SEPARATED, OVERLAPPING = 0.1, 0.22
"""The error rates between which belief in uneven noise falls from full to none."""
CONFUSABLE, STRAYS = 0.02, 0.01
CLUSTERED, HUMAN_DOUBT, MOST_SHARPENING, REFITS = 0.15, 1.25, 3, 2
LEAST_PREDICTED, LEAST_RECOGNISED, SMALL_CLASS = 5, 0.2, 20
LEAST_ODDS, SURE, SAME = 2, 0.99, 0.98
Refit = Callable[[Integers], Array]
AGREEMENT_OF_CLEAN_DATA = 0.75
"""With less agreement than this, a lack of flags is no sign that the labels are right."""


class Judgement(NamedTuple):
    suspicion: Array
    """A cautious estimate of the probability that each row's label is wrong."""
    suggested: Integers
    """The most probable true class of each row."""
    flagged: NDArray[np.bool_]
    agreement: float
    """The share of the labels that the out-of-fold predictions agree with."""
    can_tell: bool
    classes_overlap: bool
    unjudged: Integers
    """The classes that are too small to judge."""
    expected_wrong: int
    """How many labels are wrong if all of the fitted noise is believed."""


def error_from_margins(chances: Array) -> float:
    """Estimate the error rate on true labels from the margins of the predictions, without labels.

    Where a class's margins lie many deviations above 0, few of its rows are near a boundary.
    """
    second, first = np.log(np.partition(chances, -2, axis=1)[:, -2:] + 1e-300).T
    predicted = chances.argmax(axis=1)
    margins = [(first - second)[predicted == each] for each in range(chances.shape[1])]
    unseparated = np.sqrt(2 / (np.pi - 2))  # the mean over the deviation of half a normal law
    distances = [
        each.mean() / (each.std() + 1e-9) if len(each) >= LEAST_PREDICTED else unseparated
        for each in margins
    ]
    return float(3 * ndtr(-np.array(distances)).mean())


def excess_doubt(chances: Array) -> float:
    """How many times more errors the chances expect than their margins suggest."""
    slack = 10 / len(chances)  # ten errors either way are chance
    return float((1 - chances.max(axis=1).mean() + slack) / (error_from_margins(chances) + slack))


def with_human_mistakes(
    model: NoiseModel, predictions: list[Array], labels: Integers, refit: Refit
) -> NoiseModel:
    """Correct the model where mistakes depend on the input, as people's do.

    Predictions learn such mistakes as doubt about the class, although the classes form clusters.
    Then `refit` learns from corrected labels, and the chances are sharpened to fit the clusters.
    """
    if error_from_margins(model.chances) > CLUSTERED or excess_doubt(model.chances) < HUMAN_DOUBT:
        return model
    for _ in range(REFITS):
        corrected = (model.chances * model.posterior(labels)).argmax(axis=1)
        model = fit_noise_model([*predictions, refit(corrected)], labels)
    return model.sharpened(labels, np.clip(excess_doubt(model.chances) ** 1.5, 1, MOST_SHARPENING))


def with_distant_classes(model: NoiseModel, labels: Integers, refit: Refit) -> NoiseModel:
    """Correct the model where the classes lie so far apart that no row is in doubt.

    With few rows, predictions learn a few wrong labels as doubt. Those of `refit` then do not.
    """
    chances = refit(likeliest := model.chances.argmax(axis=1)).astype(float)
    if chances.max(axis=1).min() < SURE or np.mean(chances.argmax(axis=1) == likeliest) < SAME:
        return model
    return model._replace(chances=chances + 1e-12).sharpened(labels, 1)


def is_informative(model: NoiseModel, labels: Integers) -> bool:
    """Whether the predictions are good enough to judge labels by."""
    expected, classes = model.chances @ model.transitions, len(model.transitions)
    shares = np.bincount(labels) / len(labels)
    gain = np.log(expected[np.arange(len(labels)), labels] / shares[labels]).sum()
    # The share of all possible wrong labels that would be implausible.
    reach = (model.chances < IMPLAUSIBLE).sum(axis=1).mean() / (classes - 1)
    agrees = np.mean(expected.argmax(axis=1) == labels) >= LEAST_AGREEMENT
    # A rare class is implausible everywhere, even if the features say nothing about it.
    entropy = entr(model.chances.mean(axis=0)).sum()
    explained = entropy - entr(model.chances).sum(axis=1).mean()
    explains = explained >= LEAST_EXPLAINED * min(entropy, np.log(2))
    return bool(agrees and explains and gain >= LEAST_GAIN + 4 * classes and reach >= LEAST_REACH)


def believed_noise(model: NoiseModel, trust: float, is_recognised: NDArray[np.bool_]) -> Array:
    """The part of each fitted rate of wrong labels that an overlap of classes does not explain.

    That is the rate that all pairs of classes share. A pair's rate beyond it counts as far as
    `trust`, or fully if the two are never confused, but not for labels that nothing predicts.
    """
    chances, transitions = model
    sizes, is_other = chances.sum(axis=0), ~np.eye(len(transitions), dtype=bool)
    rates, weights = transitions[is_other], np.sqrt(np.repeat(sizes, len(sizes) - 1))
    median = np.quantile(rates, 0.5, weights=weights, method="inverted_cdf")
    even = np.minimum(transitions, median if len(sizes) > 2 else rates.min())
    confusion = chances.T @ chances / np.maximum(sizes, 1)[:, None]
    belief = np.maximum(trust, 1 - confusion / CONFUSABLE) * is_recognised
    return np.asarray((even + belief * (transitions - even)) * is_other)


def judge(
    predictions: list[Array], labels: Integers, refit: Refit | None = None, is_wide: bool = False
) -> Judgement:
    """Judge the labels by out-of-fold predictions. `refit` predicts again from other labels."""
    model = fit_noise_model(predictions, labels)
    agreement = float(np.mean((model.chances @ model.transitions).argmax(axis=1) == labels))
    can_tell = is_informative(model, labels)
    if can_tell and refit and is_wide:  # few features form clusters that need not be classes
        model = with_human_mistakes(model, predictions, labels, refit)
    elif can_tell and refit:
        model = with_distant_classes(model, labels, refit)
    (chances, transitions), rows, classes = model, np.arange(len(labels)), len(model.transitions)
    error = max(error_from_margins(chances), 1 - chances.max(axis=1).mean())
    # With two classes, an outcome that the features do not explain looks just like a wrong label.
    can_tell &= classes > 2 or bool(error < SEPARATED)
    trust = float(np.interp(error, [SEPARATED, OVERLAPPING], [1, 0]))
    sizes = np.bincount(labels, minlength=classes)
    hits = np.bincount(labels, chances.argmax(axis=1) == labels, classes)
    is_recognised = hits >= np.maximum(2, LEAST_RECOGNISED * sizes)
    is_judged = is_recognised | (sizes >= SMALL_CLASS)

    believed = believed_noise(model, trust, is_recognised)
    expected = chances @ transitions
    wrong = (chances * believed.T[labels]).sum(axis=1) / expected[rows, labels]
    wrong /= wrong + (2 - trust) * (1 - wrong)  # with overlap, the odds are halved

    posterior = model.posterior(labels)
    suggested = posterior.argmax(axis=1) if can_tell else labels
    is_contradicted = expected[rows, suggested] > LEAST_ODDS * expected[rows, labels]
    flagged = (wrong > 0.5) & is_contradicted & is_judged[labels]
    if not trust and flagged.mean() < STRAYS:  # so few are more likely odd rows with right labels
        flagged[:] = False
    if not flagged.any() and agreement < AGREEMENT_OF_CLEAN_DATA:
        can_tell, suggested = False, labels
    # The other rows stay below a half, in the order of the noise model.
    suspicion = np.where(flagged, wrong, (1 - posterior[rows, labels]) / 2)
    unjudged = np.flatnonzero(~is_judged & (sizes > 0))
    depth = round((1 - posterior[rows, labels]).sum())
    return Judgement(suspicion, suggested, flagged, agreement, can_tell, trust < 1, unjudged, depth)
