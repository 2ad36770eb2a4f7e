"""The job that makes a table."""

from typing import Any

from pydantic import ImportString

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.common.files import write_atomically
from robust_sgd.experiments.config import Experiment
from robust_sgd.experiments.versions import trains_alike
from robust_sgd.paper.printed import reference
from robust_sgd.pipeline.stamps import Stamp
from robust_sgd.records.store import Store
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.origins import Origin, file_digests


def make_table(
    files: ResultFiles,
    tabulate: ImportString[Any],
    title: str,
    experiments: list[tuple[str, Experiment]],
    config_arguments: list[str],
    origin: Origin,
    stamp: Stamp,
) -> None:
    store = Store(files.workspace, trains_alike)
    evidence = [Evidence(*each, store, reference(), config_arguments) for each in experiments]
    for path, text in files.texts(tabulate(*evidence), title).items():
        write_atomically(path, text)
    outputs = file_digests(files.workspace, files.tables)
    origin.model_copy(update={"outputs": outputs}).write(files.table_origin)
    records = [file for each in evidence for file in each.local_files]
    stamp.write(files.workspace, [*files.tables, files.table_origin], records)
