"""The job that makes a table."""

from robust_sgd.files import write_atomically
from robust_sgd.study.catalogue import Result
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.stamps import write_stamp


def make_table(result: Result, evidence: list[Evidence]) -> None:
    for path, text in result.texts(evidence).items():
        write_atomically(path, text)
    write_stamp(result.table_stamp, result.table_files)
