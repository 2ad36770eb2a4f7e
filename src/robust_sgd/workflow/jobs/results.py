"""The jobs that make the tables, the figures, the report, the article and the docs' passages."""

from pathlib import Path

from robust_sgd.common.files import Workspace, write_atomically
from robust_sgd.common.messages import UserError
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.documentation import refreshed_docs, render_article
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.prose import Prose, read_facts
from robust_sgd.reporting.report import render_report
from robust_sgd.study.versions import EDITED


def tabulate(
    workspace: Workspace, files: list[Path], settings: str, config_file: Path | None = None
) -> None:
    """Write the table files of the results whose CSV paths are `files`.

    `settings` is the config's hash when the build began. Raise UserError if it has changed since.
    """
    catalogue = Catalogue(workspace, config_file)
    if settings != catalogue.settings_digest:
        raise UserError(EDITED)
    for result in (catalogue.results[file.stem] for file in files):
        table = catalogue.tabulate(result)
        for path, text in ResultFiles.of(result, workspace).texts(table, result.title).items():
            write_atomically(path, text)


def draw(workspace: Workspace, files: list[Path], config_file: Path | None = None) -> None:
    from robust_sgd.reporting.figures import figure_files

    catalogue = Catalogue(workspace, config_file)
    for result in (catalogue.results[file.stem] for file in files):
        for path, image in figure_files(ResultFiles.of(result, workspace), result).items():
            write_atomically(path, image)


def write_report(workspace: Workspace, config_file: Path | None = None) -> None:
    catalogue = Catalogue(workspace, config_file)
    page = render_report(catalogue)
    for file in (catalogue.report, catalogue.latest_report) if config_file else [catalogue.report]:
        write_atomically(file, page)


def write_article(workspace: Workspace) -> None:
    article = render_article(Catalogue(workspace), Prose(read_facts(workspace)))
    write_atomically(workspace.article, article)


def refresh_docs(workspace: Workspace) -> None:
    for file, text in refreshed_docs(Catalogue(workspace)).items():
        if file.read_text("utf-8-sig") != text:
            write_atomically(file, text)
