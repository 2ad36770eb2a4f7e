"""The job that makes a table."""

from pathlib import Path

from robust_sgd.common.files import write_atomically
from robust_sgd.common.workspace import Workspace
from robust_sgd.paper.catalogue import alone
from robust_sgd.reporting.dependencies import first_seeds, table_origin
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.origins import file_digests
from robust_sgd.reporting.stamps import write_stamp


def tabulate(
    workspace: Workspace, name: str, token: str = "", config_file: Path | None = None
) -> None:
    catalogue = alone(name, workspace, config_file)
    result = catalogue.results[name]
    files = ResultFiles.of(result, workspace)
    for path, text in files.texts(catalogue.tabulate(result), result.title).items():
        write_atomically(path, text)
    made = {
        "outputs": file_digests(workspace, files.tables),
        "trials": first_seeds(catalogue, result),
    }
    table_origin(catalogue, result).model_copy(update=made).write(files.table_origin)
    records = [file for each in result.reads for file in catalogue.evidence[each].local_files]
    write_stamp(workspace, files.table_stamp, token, [*files.tables, files.table_origin], records)
