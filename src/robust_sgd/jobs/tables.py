"""The job that makes a table."""

from pathlib import Path
from pkgutil import resolve_name

from robust_sgd.files import write_atomically
from robust_sgd.study.catalogue import Result
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.tables.typesetting import latex, markdown


def table_texts(result: Result, evidence: list[Evidence]) -> dict[Path, str]:
    table = resolve_name(f"robust_sgd.study.tables.{result.table}")(*evidence)
    texts = [table.csv()]
    if result.typeset:
        texts += [markdown(result.title, table.sheet), latex(result.title, table.sheet)]
    return dict(zip(result.table_files, texts, strict=True))


def make_table(result: Result, evidence: list[Evidence]) -> None:
    for path, text in table_texts(result, evidence).items():
        write_atomically(path, text)
