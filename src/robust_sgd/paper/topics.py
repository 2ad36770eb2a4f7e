"""The results and the claims of all topics, and the table of those claims."""

import json

import pandas as pd

from robust_sgd.analysis.claims import Claim
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.findings import Outcome
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.tables import Table
from robust_sgd.analysis.wording import names, sentences
from robust_sgd.paper import (
    aprox,
    aprox_illustrations,
    aprox_networks,
    cifar,
    cifar10n,
    combined,
    combined_convex,
    consistency,
    controls,
    effects,
    mkl_illustrations,
    mkl_networks,
    mkl_regression,
    rivals,
    rivals_regression,
    search,
    table3,
    table4_long,
)
from robust_sgd.paper.notes import notes_in, with_repair

TOPICS = (
    mkl_networks,
    table3,
    cifar,
    table4_long,
    controls,
    rivals,
    search,
    effects,
    cifar10n,
    mkl_regression,
    rivals_regression,
    mkl_illustrations,
    aprox,
    aprox_illustrations,
    aprox_networks,
    combined,
    combined_convex,
    consistency,
)
RESULTS: list[Result] = [result for topic in TOPICS for result in getattr(topic, "RESULTS", [])]
CLAIMS: list[Claim] = [claim for topic in TOPICS for claim in getattr(topic, "CLAIMS", [])]
OUTCOMES: tuple[Outcome, ...] = ("for", "against", "undecided")
COLUMNS = ["id", "source", "statement", "verdict", "evidence", *OUTCOMES, "cases_against"]
COLUMNS += ["note", "found", "repair", "slip"]


def claim_table(*evidence: Evidence) -> Table:
    """The claims that records decide, then the formal statements that the notes check."""
    by_name = {each.name: each for each in evidence}
    rows = []
    for claim in CLAIMS:
        finding = claim.finding(by_name)
        counts = {outcome: len(finding.with_outcome(outcome)) for outcome in OUTCOMES}
        judged = {"verdict": finding.verdict, "evidence": sentences(finding)}
        judged["cases_against"] = names(finding.with_outcome("against"))
        rows.append(claim._asdict() | judged | counts)
    for note in notes_in(evidence[0].store.workspace):
        path = f"notes/{note.source.name}"
        for check in json.loads(note.verdicts.read_bytes()) if note.verdicts.exists() else []:
            text = f"See {path}. {with_repair(check['found'], check['repair'])}"
            rows.append(check | {"note": path, "evidence": text})
    return Table(pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(OUTCOMES, "Int64")))


CLAIMS_RESULT = Result("claims", claim_table, title="Every claim, with its verdict")
