"""What the server does once, on importing this, so that its jobs need not each do it."""

import gc

from numba.core.registry import cpu_target

from robust_sgd.common import digests
from robust_sgd.experiments import versions

CACHED = (
    *(digests.syntax_tree, digests.imports_of, digests.module_digest),
    *(versions.part_digest, versions.convex_digest),
)


def times_of_the_code() -> list[int]:
    return [file.stat().st_mtime_ns for file in digests.module_files().values()]


def forget_digests_if_edited() -> None:
    """A job must see an edit that was made while the workflow ran."""
    if times_of_the_code() != TIMES:
        for function in CACHED:
            function.cache_clear()


TIMES = times_of_the_code()
for part in versions.PARTS:
    versions.current_digests(part)
versions.convex_digest()
cpu_target.target_context.refresh()  # loading a compiled function would do this
gc.freeze()  # or a job's first collection would copy all that it shares with the server
