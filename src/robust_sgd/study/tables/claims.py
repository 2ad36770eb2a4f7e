"""The table of all claims: those judged from records, then those that the notes check."""

import json

import pandas as pd

from robust_sgd.study.claims import aprox, networks, printed, regression
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.pages import notes
from robust_sgd.study.tables.table import Table

CLAIMS = [*networks.CLAIMS, *regression.CLAIMS, *aprox.CLAIMS, *printed.CLAIMS]
COLUMNS = ["id", "source", "statement", "verdict", "evidence"]


def claims(*evidence: Evidence) -> Table:
    by_name = {each.name: each for each in evidence}
    rows = [(each.id, each.source, each.statement, *each.finding(by_name)) for each in CLAIMS]
    for note in notes():
        if note.verdicts.exists():
            for verdict in json.loads(note.verdicts.read_bytes()):
                rows.append(tuple(verdict[column] for column in COLUMNS))
    return Table(pd.DataFrame(rows, columns=COLUMNS))
