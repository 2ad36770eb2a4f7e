"""The features of a user's samples, and their encoding as arrays of numbers."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robust_sgd.inputs.encoders import IMAGE_ENCODER, Encoder, embeddings, encoder_named
from robust_sgd.inputs.files import Picture, content_key

Integers = NDArray[np.int64]
MOST_TOPICS, TEXTS_A_TOPIC, MOST_FRAGMENTS, MOST_CHARACTERS = 200, 10, 50_000, 5000


@dataclass(frozen=True)
class Features:
    numbers: NDArray[Any]
    """The arrays of an `.npz` file, or the numeric columns of a table, with NaN for a gap."""
    number_names: Sequence[str] = ()
    categories: Mapping[str, Integers] = field(default_factory=dict)
    texts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    images: Mapping[str, Sequence[Picture]] = field(default_factory=dict)

    @property
    def plain_width(self) -> int:
        """The length of a row of `plain`, which is known without making it."""
        return int(self.numbers[0].size + sum(each.max() + 1 for each in self.categories.values()))

    @property
    def width(self) -> int:
        """About how many numbers describe a sample, with its texts and images."""
        return self.plain_width + MOST_TOPICS * (len(self.texts) + len(self.images))

    def without(self, names: Collection[str]) -> "Features":
        is_kept = [name not in names for name in self.number_names]
        others: Any = (
            {name: column for name, column in columns.items() if name not in names}
            for columns in (self.categories, self.texts, self.images)
        )
        return Features(
            self.numbers[:, is_kept], list(compress(self.number_names, is_kept)), *others
        )

    def plain(self, training: Any = slice(None)) -> NDArray[Any]:
        """The numbers of all rows, followed by an indicator for each value of each category.

        The values, and the medians that fill gaps, come from the `training` rows.
        """
        numbers = self.numbers
        if numbers.dtype.kind == "f" and np.isnan(numbers).any():
            known = (each[~np.isnan(each)] for each in numbers[training].T)
            medians = [np.median(each) if len(each) else 0 for each in known]
            numbers = np.where(np.isnan(numbers), medians, numbers)
        indicators = [
            each[:, None] == np.unique(each[training]) for each in self.categories.values()
        ]
        return np.hstack([numbers, *indicators]) if indicators else numbers

    def embedded(self, encoder: Encoder | None, training: Any = slice(None)) -> list[NDArray[Any]]:
        """Embed each column of images or texts, as rows of length 1.

        `encoder` is for the images, or if there are none, for the texts. Other texts get TF-IDF,
        which is fitted on the `training` rows.
        """
        found = [
            embeddings(encoder or encoder_named(IMAGE_ENCODER), self.images[name])
            for name in sorted(self.images)
        ]
        for _, texts in sorted(self.texts.items()):
            if encoder and not self.images:
                found.append(embeddings(encoder, texts))
            else:
                found.append(topics(texts, training))
        return found

    @cached_property
    def content_keys(self) -> list[bytes]:
        """A hash of each row's features."""
        items = [map(content_key, each) for each in (*self.texts.values(), *self.images.values())]
        columns = [self.numbers, *self.categories.values()]
        parts = zip(*((row.tobytes() for row in each) for each in columns), *items, strict=True)
        return [hashlib.blake2b(b"".join(row), digest_size=16).digest() for row in parts]

    def groups(self, given: Integers | None = None) -> Integers:
        """A group id for each row. Rows with equal features share one, and so do rows that share
        a `given` one."""
        seen: dict[bytes, int] = {}
        equal = np.array([seen.setdefault(key, len(seen)) for key in self.content_keys])
        if given is None:
            return equal
        from scipy.sparse import coo_array, csgraph

        size = len(seen) + given.max() + 1
        links = coo_array((np.ones(len(equal)), (equal, len(seen) + given)), (size, size))
        return np.asarray(csgraph.connected_components(links, directed=False)[1][equal])


def topics(texts: Sequence[str], training: Any) -> NDArray[np.float32]:
    """Embed texts by the TF-IDF of their fragments of 3 to 5 characters, reduced by an SVD."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    # The mark makes a text that is empty a kind of its own.
    starts = np.array([text[:MOST_CHARACTERS] or "∅" for text in texts], object)
    vectoriser = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 5),
        max_features=MOST_FRAGMENTS,
        sublinear_tf=True,
        dtype=np.float32,
    )
    fitted = vectoriser.fit_transform(starts[training])
    count = min(MOST_TOPICS, max(2, fitted.shape[0] // TEXTS_A_TOPIC))
    axes = randomized_svd(fitted, count, n_iter=2, random_state=0)[2]
    weights = fitted if isinstance(training, slice) else vectoriser.transform(starts)
    return np.asarray(normalize(weights @ axes.T))
