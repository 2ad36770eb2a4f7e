"""Jobs that write the report and refresh the docs."""

from pathlib import Path

from robust_sgd.files import write_atomically
from robust_sgd.study.documentation import refreshed_docs
from robust_sgd.study.plan import Plan
from robust_sgd.study.report import render_report
from robust_sgd.study.stamps import write_stamp


def write_report(output: Path) -> None:
    write_atomically(output, render_report(Plan()))


def refresh_docs(stamp: Path) -> None:
    docs = refreshed_docs()
    for file, text in docs.items():
        if file.read_text("utf-8-sig") != text:
            write_atomically(file, text)
    write_stamp(stamp, docs)
