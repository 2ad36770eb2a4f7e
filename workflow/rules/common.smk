# What the rules look up in the plan, which the Snakefile makes before it includes them.

import os
import re
from contextlib import ExitStack
from pathlib import Path

from robust_sgd.common.digests import files_digest
from robust_sgd.common.files import Workspace
from robust_sgd.common.messages import listed, one_message
from robust_sgd.inputs.downloads import SOURCES
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.paper.notes import note_digest
from robust_sgd.study.recording import labels_file
from robust_sgd.training.data import downloads_of
from robust_sgd.workflow.worker import job_command, run_arguments
from robust_sgd.workflow.progress import LOCK_IS_INHERITED, lock_folder
from robust_sgd.workflow.plan import Options, Plan
from robust_sgd.workflow.resources import memory_mb, minutes

with one_message():
    options = Options.from_config(config)
held_until_exit = ExitStack()
ENGINE_CODE = files_digest("training", "common")
ENGINE_MARKER = f"results/markers/fused-{ENGINE_CODE}"


def lock_until_exit():
    if LOCK_IS_INHERITED not in os.environ:
        with one_message():
            held_until_exit.enter_context(lock_folder(workspace))


def paths(files):
    """The files' paths from the working folder, since Snakemake adds a module's prefix."""
    return [str(workspace.relative(file)) for file in files]


def one_of(values):
    """A wildcard constraint that matches these values only."""
    return "|".join(map(re.escape, values)) or "(?!)"


def job(wildcards, output):
    """The start of a job's command. It takes `output`, so that a moved Python reruns nothing."""
    return job_command(options.python, workspace, options.experiments)


def runs_of(wildcards):
    numbers = range(int(wildcards.first), int(wildcards.last) + 1)
    return [run for number, run in plan.numbered if number in numbers]


def data_of(runs):
    names = {name for run in runs for name in downloads_of(run.spec)}
    return paths(map(workspace.checksums_of, sorted(names)))


def embeddings_of(runs):
    return paths({labels_file(workspace, run.spec) for run in runs if run.spec.encoder})


def engine_of(runs):
    return ENGINE_MARKER if any(run.engine == "fused" for run in runs) else []


def records_of(results):
    """The results' local records, or for those that will be trained the markers of their jobs."""
    records = plan.local_records(dict.fromkeys(name for each in results for name in each.reads))
    return paths(dict.fromkeys(marker_of.get(each, each) for each in records))


def files_of(results, kind):
    return paths(
        file for each in results for file in getattr(ResultFiles.of(each, workspace), kind)
    )


def csv_files(results):
    return paths(ResultFiles(workspace, each.name).csv for each in results)
