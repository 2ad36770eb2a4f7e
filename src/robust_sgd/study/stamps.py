"""A stamp is the untracked twin of a job's tracked outputs, and holds their hashes.

Without it a fresh clone would look up to date, and so would a table that git or an editor changed.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from robust_sgd.files import write_atomically
from robust_sgd.study import layout


def hashes(files: Iterable[Path]) -> dict[str, str]:
    return {str(f): hashlib.sha256(f.read_bytes()).hexdigest() for f in files if f.exists()}


def write_stamp(stamp: Path, files: Iterable[Path]) -> None:
    write_atomically(stamp, json.dumps(hashes(files)))


def drop_outdated_stamps() -> None:
    """Snakemake then runs their jobs again."""
    for stamp in layout.STAMPS.glob("*.json"):
        recorded = json.loads(stamp.read_bytes())
        if hashes(map(Path, recorded)) != recorded:
            stamp.unlink(missing_ok=True)
