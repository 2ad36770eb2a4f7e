"""Typeset the replication as a paper. Its prose is the template's, and its numbers the tables'."""

import json
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robust_sgd.paper.catalogue import ARTICLE_FIGURES, Catalogue
from robust_sgd.paper.headlines import HOW_TO_READ, LIMITS, headlines, tally
from robust_sgd.paper.quoting import Row, Rows, gain_words, one, where, with_results
from robust_sgd.reporting.documentation import rows_of
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.templates import TEMPLATE_FOLDER

MNIST_COLUMNS = ("sgd", "0.6", "oracle")
AUTOS_RIVALS = ("early-stopping", "0.6", "elr", "self")


def accuracy_words(cell: Row) -> str:
    if not cell["mean"]:
        return "not run"
    mean = float(cell["mean"])
    spread = f" ± {float(cell['ci_high']) - mean:.1f}" if cell["ci_high"] else ""
    return f"{mean:.1f}{spread}{' ‡' if cell['outdated'] == 'True' else ''}"


def mnist_rows(rows: Rows) -> list[list[str]]:
    """For each noise and rate, our value and the paper's in each column."""
    lines = []
    for cells in map(rows, ("table2", "table3")):
        for first in where(cells, column="sgd"):
            lines.append([first["noise"], first["eps"], first["n"]])
            for cell in (one(cells, eps=first["eps"], column=each) for each in MNIST_COLUMNS):
                mark = " *" if cell["verdict"] == "differs" else ""
                lines[-1] += [accuracy_words(cell) + mark, cell["paper"]]
    return lines


def auto_rows(rows: Rows) -> list[list[str]]:
    gains = where(rows("effects"), method="auto")
    words = {(row["setting"], row["over"]): gain_words(row) for row in gains}
    return [
        [setting, *(words.get((setting, other), "not run") for other in AUTOS_RIVALS)]
        for setting in dict.fromkeys(row["setting"] for row in gains)
    ]


def article_data(catalogue: Catalogue) -> dict[str, Any]:
    rows = partial(rows_of, catalogue)
    human = with_results(where(rows("cifar10n"), variant="worst"))
    return {
        "findings": [each._asdict() for each in headlines(rows)],
        "how_to_read": HOW_TO_READ,
        "limits": LIMITS,
        "claims": {claim["id"]: claim for claim in rows("claims")},
        "mnist": mnist_rows(rows),
        "auto": auto_rows(rows),
        "explained": tally(rows("table3-explained")),
        "human": [f"{cell['method']} {accuracy_words(cell)}" for cell in human],
    }


def figures_in_article(catalogue: Catalogue) -> list[Path]:
    return [ResultFiles(catalogue.workspace, name).pdf for name in ARTICLE_FIGURES]


def render_article(catalogue: Catalogue) -> bytes:
    """With the fonts that Typst ships and without a date, so the bytes repeat."""
    import typst

    with TemporaryDirectory() as folder:
        for file in (TEMPLATE_FOLDER / "article.typ", *figures_in_article(catalogue)):
            shutil.copy(file, folder)
        Path(folder, "data.json").write_text(json.dumps(article_data(catalogue)))
        return typst.compile(Path(folder, "article.typ"), ignore_system_fonts=True)
