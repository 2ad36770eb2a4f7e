"""One writer in a working folder at a time."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from robust_sgd.errors import UserError
from robust_sgd.study import layout


def lock_folder() -> BaseFileLock:
    """Held until released or dropped. Unlike Snakemake's own lock, it cannot outlive a crash."""
    lock = FileLock(layout.LOCK, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError(
            f"Another workflow is running in {Path.cwd()}. "
            f"Wait for it, stop it, or work in another folder with --directory."
        ) from error
    return lock
