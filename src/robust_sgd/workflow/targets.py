"""Everything that can be asked for by name, with the files that it stands for."""

from pathlib import Path
from typing import NamedTuple

from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.reporting.files import ResultFiles


class Target(NamedTuple):
    name: str
    title: str
    outputs: list[Path]
    shown: list[Path]
    """The outputs to look at."""
    experiments: tuple[str, ...] = ()
    """The experiments that `--retrain` would train for it."""
    reads: tuple[str, ...] = ()
    """The experiments whose records it shows."""


def targets_of(catalogue: Catalogue) -> dict[str, Target]:
    workspace, targets = catalogue.workspace, []
    for name, result in catalogue.results.items():
        files = ResultFiles.of(result, workspace)
        outputs = [*files.tables, files.table_origin, files.table_stamp]
        if files.drawn:
            outputs += [*files.figures, files.figure_origin, files.figure_stamp]
        targets.append(
            Target(name, result.title, outputs, files.shown, result.experiments, result.reads)
        )
    for note in catalogue.notes:
        targets.append(
            Target(note.name, note.title, [note.page, note.verdicts, note.stamp], [note.page])
        )
    if workspace.is_checkout and not catalogue.config_file:  # elsewhere, a README is the user's
        title, page = "The results that the docs quote", workspace.root / "docs/results.md"
        targets.append(Target("docs", title, [workspace.docs_origin, workspace.docs_stamp], [page]))
    if catalogue.has_article:
        article = [workspace.article, workspace.article_stamp]
        targets.append(Target("article", "The replication as a paper", article, article[:1]))
    report = [catalogue.report, catalogue.report_stamp]
    targets.append(Target("report", "Everything on one page", report, report[:1]))
    return {target.name: target for target in targets}
