"""The job that draws a figure."""

from pathlib import Path

from robust_sgd.common.files import write_atomically
from robust_sgd.common.workspace import Workspace
from robust_sgd.paper.catalogue import alone
from robust_sgd.reporting.dependencies import figure_origin
from robust_sgd.reporting.figures import figure_files
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.origins import file_digests
from robust_sgd.reporting.stamps import write_stamp


def draw(workspace: Workspace, name: str, token: str = "", config_file: Path | None = None) -> None:
    result = alone(name, workspace, config_file).results[name]
    files = ResultFiles.of(result, workspace)
    for path, image in figure_files(files, result).items():
        write_atomically(path, image)
    outputs = file_digests(workspace, [files.png])
    figure_origin(files, result).model_copy(update={"outputs": outputs}).write(files.figure_origin)
    write_stamp(workspace, files.figure_stamp, token, [*files.figures, files.figure_origin])
