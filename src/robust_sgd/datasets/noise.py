"""Draw a training subset and corrupt its labels."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError
from robust_sgd.common.streams import stream

Labels = NDArray[np.int64]
Noise = Callable[[Labels, int, np.random.Generator], Labels]
"""From the true labels and the number of classes, the label that each gets if it is corrupted."""


def directed(labels: Labels, classes: int, rng: np.random.Generator) -> Labels:
    """The class after the next, as in the authors' code. Of two classes, the other."""
    return (labels + min(2, classes - 1)) % classes


def random(labels: Labels, classes: int, rng: np.random.Generator) -> Labels:
    """Any of the other classes."""
    return (labels + rng.integers(1, classes, len(labels))) % classes


def uniform(labels: Labels, classes: int, rng: np.random.Generator) -> Labels:
    """Any class, so a corrupted label may come out right."""
    return rng.integers(classes, size=len(labels))


def pair(labels: Labels, classes: int, rng: np.random.Generator) -> Labels:
    """The next class."""
    return (labels + 1) % classes


def given(labels: Labels, classes: int, rng: np.random.Generator) -> Labels:
    """The data's labels are noisy already."""
    return labels


NOISES: dict[str, Noise] = {
    "directed": directed,
    "random": random,
    "uniform": uniform,
    "pair": pair,
    "given": given,
    "human-aggregate": given,
    "human-random1": given,
    "human-worst": given,
}
MAPPING = re.compile(r"\d+to\d+(_\d+to\d+)*")


def canonical_noise(value: object) -> str:
    """A name from `NOISES`, or for a mapping such as {3: 8, 2: 7} the name "2to7_3to8"."""
    if isinstance(value, Mapping):
        value = "_".join(f"{true}to{wrong}" for true, wrong in value.items())
    name = str(value).strip().lower()
    if name in NOISES:
        return name
    if not MAPPING.fullmatch(name):
        raise ValueError(
            f"expected {', '.join(NOISES)}, or a mapping of class numbers such as {{2: 7, 3: 8}}"
        )
    return "_".join(f"{true}to{wrong}" for true, wrong in sorted(mapping_of(name).items()))


def is_simulated(noise: str) -> bool:
    return NOISES.get(noise) is not given


def nominal_rate(noise: str, eps: float, classes: int) -> float:
    """The share of labels that a simulated noise makes wrong, on average over equal classes."""
    if mapping := mapping_of(noise):
        return eps * sum(true != wrong for true, wrong in mapping.items()) / classes
    return eps * (1 - 1 / classes) if NOISES[noise] is uniform else eps


def mapping_of(noise: str) -> dict[int, int]:
    """Empty for a noise that has a name."""
    return {int(true): int(wrong) for true, wrong in re.findall(r"(\d+)to(\d+)", noise)}


def noise_label(noise: str, names: Sequence[str] = ()) -> str:
    """A mapping as arrows between the classes' names, or between their numbers."""
    pairs = mapping_of(noise).items() if MAPPING.fullmatch(noise) else ()
    arrows = (f"{names[a]}→{names[b]}" if names else f"{a}→{b}" for a, b in pairs)
    return ", ".join(arrows) or noise


def noise_words(noise: str, eps: float | None = None) -> str:
    """For example "pair noise, ε = 0.2" or "given labels", which have no ε."""
    if not is_simulated(noise):
        return f"{noise} labels"
    return f"{noise_label(noise)} noise" + ("" if eps is None else f", ε = {eps:g}")


def noise_named(noise: str) -> Noise:
    def mapped(labels: Labels, classes: int, rng: np.random.Generator) -> Labels:
        mapping = mapping_of(noise)
        return np.array([mapping.get(label, label) for label in range(classes)])[labels]

    return NOISES.get(noise, mapped)


def draw_subset(labels: Labels, size: int, seed: int, imbalance: float = 1) -> NDArray[np.int64]:
    """In random order. With an `imbalance`, class sizes fall geometrically by that factor."""
    order = stream(seed, "subset").permutation(len(labels))
    if imbalance == 1:
        return order[:size]
    shares = np.geomspace(imbalance, 1, labels.max() + 1)
    sizes = np.diff(np.round(size * np.cumsum(shares) / shares.sum()).astype(int), prepend=0)
    chosen = []
    for label, wanted in enumerate(sizes):
        members = order[labels[order] == label]
        if len(members) < wanted:
            raise UserError(
                f"imbalance: {imbalance:g} needs {wanted} samples of class {label}, and there are "
                f"{len(members)}. Lower train_size."
            )
        chosen.append(members[:wanted])
    return stream(seed, "unequal classes").permutation(np.concatenate(chosen))


def corrupt(labels: Labels, classes: int, noise: str, eps: float, seed: int) -> Labels:
    """Corrupt each label with probability `eps`.

    For one seed, all kinds of noise hit the same samples, and a higher rate hits a superset.
    """
    rng = stream(seed, "corruption")
    hit = rng.random(len(labels)) < eps
    return np.where(hit, noise_named(noise)(labels, classes, rng), labels)
