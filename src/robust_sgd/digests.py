"""Fingerprints of source code, by which results and compiled code are tied to what made them."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def text_digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


@cache
def source_digest(*patterns: str) -> str:
    """Digest of the package's files that match the glob patterns, whatever their line ends."""
    texts = []
    for pattern in patterns:
        files = sorted(PACKAGE.glob(pattern))
        if not files:
            raise FileNotFoundError(f"no source file matches {pattern}")
        texts += [file.read_text(encoding="utf-8-sig") for file in files]
    return text_digest(*texts)
