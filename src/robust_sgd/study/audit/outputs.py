"""Audit the tables against the records, and the figures and docs against the tables."""

import csv
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from PIL import Image

from robust_sgd.study import layout
from robust_sgd.study.audit.remarks import Audit
from robust_sgd.study.catalogue import Result, figure_signature
from robust_sgd.study.documentation import GENERATED, refreshed_docs
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.pages import notes
from robust_sgd.study.tables.claims import CLAIMS

MOST_REPORTED = 5
LABELS = (
    "id",
    "dataset",
    "variant",
    "eps",
    "column",
    "method",
    "stepsize",
    "metric",
    "epoch",
    "step",
)
PERCENTAGE = re.compile(r"\d+\.\d+ ?%")


def read(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")


def differing_lines(found: str, expected: str) -> Iterator[tuple[str, str]]:
    """Where, and what is wrong there."""
    pairs = zip_longest(found.splitlines(), expected.splitlines(), fillvalue="")
    for number, (line, right) in enumerate(pairs, 1):
        if line != right:
            words = zip_longest(line.split(), right.split(), fillvalue="nothing")
            word, wanted = next((pair for pair in words if pair[0] != pair[1]), (line, right))
            yield f"line {number}", f"it has {word} where the records give {wanted}"


def differing_cells(found: str, expected: str, only: set[str] | None) -> Iterator[tuple[str, str]]:
    """`only` limits the claims table to the ids that can be checked."""
    tables = [list(csv.DictReader(text.splitlines())) for text in (found, expected)]
    if only is not None:
        tables = [[row for row in rows if row.get("id") in only] for rows in tables]
    for row, right in zip_longest(*tables, fillvalue={}):
        if row != right:
            cell = ", ".join(f"{k} {v}" for k, v in (right or row).items() if k in LABELS and v)
            key = next(key for key in [*right, *row] if row.get(key) != right.get(key))
            ours, theirs = (each.get(key) or "missing" for each in (row, right))
            yield cell, f"its {key} is {ours}, but the records give {theirs}"


def is_computed(evidence: Evidence) -> bool:
    return evidence.experiment.costly or all(part.source for part in evidence.parts)


def check_table(audit: Audit, result: Result, evidence: list[Evidence], mend: str) -> None:
    absent = {each.name for each in evidence if not is_computed(each)}
    only = None
    if result.name == "claims" and (absent or not all(n.verdicts.exists() for n in notes())):
        only = {claim.id for claim in CLAIMS if not absent & set(claim.needs)}
        audit.not_computed.append("the cheap claims")
    elif absent or (result.computes and not (layout.STAMPS / "squared.solver").exists()):
        audit.not_computed.append(result.name)
        return
    for file, expected in result.texts(evidence).items():
        if file.exists():
            audit.count("tables")
            if file == result.csv:
                differences = list(differing_cells(read(file), expected, only))
            else:
                differences = list(differing_lines(read(file), expected))
            for where, what in differences[:MOST_REPORTED]:
                audit.report(file, where, what, mend)


def check_presence(audit: Audit, result: Result, mend: str, tracked: bool) -> bool:
    """Tracked files must be there. In a folder of the user's, they may not be built yet."""
    missing = [file for file in {*result.table_files, *result.shown} if not file.exists()]
    if missing and not tracked:
        audit.not_computed.append(result.name)
    for file in sorted(missing) if tracked else []:
        audit.report(file, "", "it is missing", mend)
    return not missing


def check_figure(audit: Audit, result: Result, mend: str) -> None:
    audit.count("figures")
    try:
        with Image.open(result.png) as image:
            image.load()
            signature = image.info.get("Description")
    except OSError:
        signature = None
    if signature != figure_signature(result.csv):
        audit.report(result.png, "", f"it was not drawn from {result.csv} as that is now", mend)


def check_docs(audit: Audit) -> None:
    for file, expected in refreshed_docs().items():
        audit.count("documents")
        found = read(file) if file.exists() else ""
        for where, what in list(differing_lines(found, expected))[:MOST_REPORTED]:
            audit.report(file, where, what, "robust-sgd reproduce docs")
        for number in PERCENTAGE.findall(GENERATED.sub("", found)):
            what = "this looks like a result, but is typed rather than generated"
            audit.report(file, number, what, f"git restore {file}, or take the number out")
