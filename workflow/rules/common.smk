import json
import re
import sys
from contextlib import contextmanager

from pydantic_core import to_jsonable_python

from robust_sgd.digests import text_digest
from robust_sgd.errors import UserError
from robust_sgd.jobs import stop_with

PYTHON = sys.executable
# One thread a job, since the thread count changes rounding. -P keeps the working folder's own
# Python files from shadowing a package.
RUN_JOB = (
    "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 "
    "{PYTHON:q} -P -m robust_sgd.jobs {params.job:q}"
)
held_locks = []


def job(task, depends_on=None, **arguments):
    """A call of a function in robust_sgd.jobs, as one canonical string.

    Snakemake compares params as an unnamed set of plain values, and follows no imports. So all
    that a job depends on goes into this string, digests of its source included.
    """
    call = {"task": task, "arguments": arguments, "depends_on": depends_on}
    return json.dumps(to_jsonable_python(call), sort_keys=True)


def content_digest(*files):
    """For tracked files, whose times say nothing."""
    return text_digest(*(file.read_text("utf-8-sig") for file in files))


def one_of(values):
    """A wildcard constraint that matches these values only."""
    return "|".join(map(re.escape, values)) or "(?!)"


@contextmanager
def one_message():
    try:
        yield
    except UserError as error:
        stop_with(error)
