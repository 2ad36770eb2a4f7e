import pandas as pd
import pytest

from robust_sgd.analysis.tables import Sheet, Table
from robust_sgd.common.files import write_atomically
from robust_sgd.reporting.figures import read_tidy
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.typesetting import latex, latex_text, markdown, tabular


def test_users_text_stays_text():
    sheet = Sheet(["a", "b|c"], [[["1.10", "007"]]], ["--retrain"])
    title = r"<b> 5% & $x_1$ \input"
    assert r"# \<b\> 5% \& \$x\_1\$ \\input" in markdown(title, sheet)
    assert all(text in markdown(title, sheet) for text in (r"| b\|c ", "| 1.10 ", "| 007 "))
    escaped = r"\textless{}b\textgreater{} 5\% \& \$x\_1\$ \textbackslash{}input"
    assert escaped in latex("mine", title, sheet)
    assert "-{}-retrain" in latex("mine", title, sheet)


def test_a_table_has_a_label_and_a_bare_tabular():
    sheet = Sheet(["a", "b"], [[["1", "2"]]], [])
    assert r"\label{tab:mine}" in latex("mine", "Title", sheet)
    assert tabular(sheet).startswith(r"\begin{tabular}")
    assert tabular(sheet) in latex("mine", "Title", sheet)


def test_only_what_pdflatex_can_set_reaches_it():
    expected = r"$\epsilon$ $\le$ 0.4 and $\eta$ = 0.05, café, (U+732B)"
    assert latex_text("ε ≤ 0.4 and η = 0.05, café, 猫") == expected


@pytest.mark.parametrize("name", ["=1+1", "+x", "-1+1", "@a", "'=1", " =1"])
def test_a_name_is_no_formula_in_a_spreadsheet_and_is_read_back_as_typed(workspace, name):
    files = ResultFiles(workspace, "mine")
    table = Table(pd.DataFrame({"variant": [name], "gain": [-1.0]}))
    write_atomically(files.csv, files.texts(table, "")[files.csv])
    assert files.csv.read_text().splitlines()[1] == f"'{name},-1.0"
    assert files.rows()[0]["variant"] == read_tidy(files).variant[0] == name
