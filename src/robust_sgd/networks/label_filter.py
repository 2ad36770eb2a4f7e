"""Find the labels to trust, without being told how many are wrong. It needs only NumPy."""

import io
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robust_sgd.networks.arrays import as_array, margins, softmax
from robust_sgd.networks.clusters import Classes, Matrix, closeness_to_clusters
from robust_sgd.networks.safeguards import safe_to_drop

LONGEST_WARMUP = 8
NEWEST_WEIGHT = 0.2


class LabelFilter:
    """Says which samples to train on next, and which labels are probably wrong.

    1. Keep a moving average of each sample's predicted probabilities, as SELF does (Nguyen et
       al., 2020).
    2. Cluster these by their direction from the uniform guess, with one cluster for each class.
    3. After a warm-up, drop the samples that lie in another cluster than their label's.
    4. Drop none until the network has learned every class.
    5. Drop none unless such samples occur even where it is surest: mere overlap is no noise.
    6. Until it tells the classes well apart, drop only where it is surest.

    Why clusters? If 45% of the 2s are labelled 3, a network says "2 or 3" to every 2, and its
    best guess is a coin toss. But it says "3 or 4" to every 3, so the two are far apart.

    Args:
        labels: the class number of every training sample, from 0. Some may be wrong.
        warmup: for how many updates all samples are kept. By default, it starts at once
            with the most suspicious eighth of what it would drop, and adds an eighth each update.

    Attributes:
        kept: the indices to train on in the next epoch, in increasing order.
        suspicion: a score for each sample. The higher, the likelier its label is wrong; above 0,
            it lies in another class's cluster. All are 0 before the first update.

    >>> trusted = LabelFilter([0, 0, 1, 1, 1], warmup=1)
    >>> trusted.update([[3, 0], [2, 0], [3, 0], [0, 2], [0, 3]])
    >>> trusted.kept
    array([0, 1, 3, 4])
    >>> int(trusted.suspicion.argmax())
    2
    """

    def __init__(self, labels: ArrayLike, warmup: int | None = None) -> None:
        given = as_array(labels)
        if given.ndim != 1 or not given.size:
            raise ValueError(f"labels must be a list with one label a sample, not {given.shape}")
        is_number = given.dtype.kind in "biuf" and np.isfinite(given).all()
        if not is_number or (given < 0).any() or (given % 1 != 0).any():
            raise ValueError("labels must be class numbers: whole numbers from 0")
        if warmup is not None and (not isinstance(warmup, int | np.integer) or warmup < 0):
            raise ValueError(f"warmup must be a whole number of epochs, not {warmup!r}")
        # An output that no label names gets no cluster, or it would split another class's.
        self._classes, self._labels = np.unique(given.astype(np.int64), return_inverse=True)
        self._warmup, self._updates = None if warmup is None else int(warmup), 0
        self._average: Matrix = np.zeros((len(given), len(self._classes)), np.float32)
        self._clusters: Classes = self._labels
        self.kept: NDArray[np.int64] = np.arange(len(given))
        self.suspicion: NDArray[np.float32] = np.zeros(len(given), np.float32)

    def update(self, logits: ArrayLike) -> None:
        """Call it after each epoch, with the outputs for all training samples, dropout off."""
        self._average = averaged(self._average, self._checked(logits)[:, self._classes])
        self._updates += 1
        if len(self._classes) == 1:
            return
        closeness = closeness_to_clusters(self._average, self._labels, self._clusters)
        self._clusters = closeness.argmax(axis=1)
        self.suspicion = -margins(closeness, self._labels)
        if self._updates >= (self._warmup or 0):
            dropped = np.flatnonzero(safe_to_drop(self._average, closeness, self._labels))
            if self._warmup is None:  # an early network's mistakes are its least sure verdicts
                count = math.ceil(len(dropped) * self._updates / LONGEST_WARMUP)
                dropped = dropped[np.argsort(-self.suspicion[dropped], kind="stable")[:count]]
            self.kept = np.delete(np.arange(len(self._labels)), dropped)

    def _checked(self, logits: ArrayLike) -> Matrix:
        matrix, samples, least = as_array(logits), len(self._labels), self._classes[-1] + 1
        if matrix.ndim != 2 or len(matrix) != samples or matrix.shape[1] < least:
            raise ValueError(
                f"logits must have a row for each of the {samples} samples and at least {least} "
                f"columns, but their shape is {matrix.shape}"
            )
        if not np.isfinite(matrix).all():
            raise ValueError("logits hold NaN or infinity")
        return matrix.astype(np.float32)

    def state_dict(self) -> dict[str, Any]:
        """All that it has learned. Arrays become bytes, which a plain `torch.load` accepts."""
        return {name: packed(value) for name, value in vars(self).items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if set(state) != set(vars(self)):
            raise ValueError("this is not the state of a LabelFilter")
        values = {name: unpacked(value) for name, value in state.items()}
        theirs, ours = values["_classes"][values["_labels"]], self._classes[self._labels]
        if not np.array_equal(theirs, ours):
            raise ValueError(
                f"this state belongs to a filter with other labels: it has {len(theirs)}, and they "
                f"are not this filter's {len(ours)} in the same order"
            )
        vars(self).update(values)


def averaged(average: Matrix, logits: Matrix) -> Matrix:
    """The moving average of the predicted probabilities, after one more prediction."""
    return np.asarray((1 - NEWEST_WEIGHT) * average + NEWEST_WEIGHT * softmax(logits))


def packed(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    np.save(buffer := io.BytesIO(), value)
    return buffer.getvalue()


def unpacked(value: Any) -> Any:
    return np.load(io.BytesIO(value)) if isinstance(value, bytes) else value
