"""The article repeats, and the audit ties it to the tables."""

import re
import shutil

import pytest
from matplotlib.figure import Figure

from robust_sgd.audit.outputs import check_article
from robust_sgd.audit.remarks import Audit
from robust_sgd.common.workspace import HOME
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.reporting.article import figures_in_article, render_article
from robust_sgd.workflow.jobs.pages import write_article


def faults(workspace):
    check_article(audit := Audit(workspace, ()), Catalogue(workspace))
    return [fault.file for fault in audit.faults]


@pytest.mark.slow
def test_it_repeats_and_an_edit_to_a_table_outdates_it(workspace):
    shutil.copytree(HOME / "results/tables", workspace.tables)
    workspace.figures.mkdir()
    for file in figures_in_article(Catalogue(workspace)):  # the PDFs are not tracked
        Figure(figsize=(8, 4)).savefig(file)
    write_article(workspace)
    article = workspace.article.read_bytes()
    assert 5 <= int(re.search(rb"/Type\s*/Pages.*?/Count (\d+)", article, re.DOTALL)[1]) <= 12
    assert render_article(Catalogue(workspace)) == article
    assert faults(workspace) == []

    table = workspace.tables / "table2.csv"
    table.write_text(table.read_text().replace(",96.76,", ",99.99,"))
    assert faults(workspace) == ["results/article.pdf"]


def test_the_template_types_no_result():
    text = (HOME / "workflow/templates/article.typ").read_text("utf-8")
    assert re.findall(r"\d\d\.\d+ ?%|[+−]\d+\.\d", text) == []
