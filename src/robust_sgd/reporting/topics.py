"""The results and the claims of all topics, their words, and the verdict on each claim.

A topic is a module of `paper` or `extensions` with a list `RESULTS`.
"""

import json
import math
from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np
import pandas as pd

from robust_sgd import extensions, paper
from robust_sgd.analysis.claims import OUTCOMES, Case, Claim, Judgement, Part, judge_all
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.frames import Origin
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.tables import Table
from robust_sgd.common.documents import Frozen, read_document, validated
from robust_sgd.common.files import TEMPLATES
from robust_sgd.paper.notes import notes_in

TOPICS = [
    import_module(f"{package.__name__}.{module.name}")
    for package in (paper, extensions)
    for module in iter_modules(package.__path__)
]
RESULTS: list[Result] = [each for topic in TOPICS for each in getattr(topic, "RESULTS", [])]
Facts = dict[str, Any]
HEADINGS: dict[Part, str] = {
    "replication": "The replication",
    "extension": "Our extensions",
    "support": "Searches, controls and checks",
}


class ResultText(Frozen):
    title: str = ""
    caption: str = ""
    footnotes: tuple[str, ...] = ()
    part: Part | None = None
    claims: tuple[str, ...] = ()
    """For a table or figure of the sources, the claims that decide whether it is reproduced."""


@cache
def all_claims() -> list[Claim]:
    claims = []
    for part in HEADINGS:
        entries = read_document(dict[str, Facts], file := TEMPLATES / f"claims-{part}.yaml")
        for id, keys in entries.items():
            claims.append(validated(Claim, keys | {"id": id, "part": part}, f"{file}: {id}"))
    return claims


@cache
def measure_words() -> dict[str, str]:
    return read_document(dict[str, str], TEMPLATES / "measures.yaml")


@cache
def result_texts() -> dict[str, ResultText]:
    parts = read_document(dict[Part, dict[str, ResultText]], TEMPLATES / "results.yaml")
    texts = ((name, part, text) for part in parts for name, text in parts[part].items())
    return {name: text.model_copy(update={"part": part}) for name, part, text in texts}


WORDS = ("statement", "effect", "source", "conditions", "caveat")
COLUMNS = ["id", "source", "statement", "verdict", "evidence", *OUTCOMES, "cases_against"]
COLUMNS += ["note", "found", "repair", "slip", "role", "adjusted_p", "part"]


def rounded(value: float, digits: int = 4) -> float | None:
    """Round to `digits` significant digits. Infinity and NaN become None, as JSON lacks them."""
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None


def group_facts(values: pd.Series) -> Facts:
    """List a test's values with their runs. Raise ValueError if they are not those runs' own."""
    origin: Origin = values.name
    entries = (each for each in origin.entries if each[0] in values.index)
    keys, cells, numbers = zip(*entries, strict=True)
    if not np.array_equal(np.sort(numbers), np.sort(values), equal_nan=True):
        raise ValueError(f"The values of {origin.label} are no longer its {origin.measure}")
    distinct = list(dict.fromkeys(cells))
    named: Facts = {"label": origin.label, "cells": distinct, "outdated": origin.outdated}
    named |= {"cell_of_each": list(map(distinct.index, cells))} if distinct[1:] else {}
    named |= {"measure": origin.measure, "by": origin.by, "seeds": keys}
    return named | {"mean": rounded(values.mean()), "values": list(map(rounded, numbers))}


def case_facts(case: Case) -> Facts:
    effect = dict(zip(("effect", "low", "high"), map(rounded, case.effect), strict=True))
    described = {"name": case.name, "outcome": case.outcome, "seeds": case.seeds, "test": case.test}
    return described | effect | {"groups": list(map(group_facts, case.groups))}


def replication_verdict(claims: Sequence[Facts], results: Collection[str] = ()) -> str:
    """Say in a word or two whether a table or figure is reproduced, by the cases of its claims.

    If some of the cases come from the runs of `results`, only those count.
    """
    cases = [case for claim in claims for case in claim["cases"]]
    if not all(claim["cases"] for claim in claims):
        return "partly tested" if cases else "not tested"
    own = [case for case in cases if case["groups"][0]["cells"][0][0] in results]
    outcomes = [case["outcome"] for case in own or cases]
    support, objections = outcomes.count("for"), outcomes.count("against")
    if support <= objections:
        return "not reproduced" if objections else "inconclusive"
    share = support / len(outcomes)
    extent = "" if share == 1 else "mostly " if share > 2 / 3 else "partly "
    return f"{extent}reproduced{' after tuning' * any(claim['conditions'] for claim in claims)}"


def verdict_on(results: Sequence[str], facts: dict[str, Facts]) -> str:
    """The verdict on these results of the sources together, or "" if no claim decides one."""
    ids = (id for name in results for id in result_texts().get(name, ResultText()).claims)
    claims = [facts[id] for id in dict.fromkeys(ids)]
    return replication_verdict(claims, results) if claims else ""


def claim_facts(claim: Claim, judged: Judgement, evidence: dict[str, Evidence]) -> Facts:
    verdict, is_tuned = claim.verdict(judged.cases), bool(claim.conditions)
    cells = (cell for name in claim.needs if judged.cases for cell in evidence[name].cells)
    facts = {key: getattr(claim, key) for key in WORDS} | {
        "verdict": "holds with conditions" if verdict == "holds" and is_tuned else verdict,
        "part": claim.part,
        "role": "primary" if claim.primary else "exploratory",
        "adjusted_p": rounded(judged.adjusted_p, 2),
        "experiments": claim.needs,
        "lacks": judged.lacks,
        "scales": list(dict.fromkeys(cell.scale for cell in cells if cell.scale)),
        "cases": list(map(case_facts, judged.cases)),
    }
    word = "confirmed" if claim.primary and verdict == "holds" else facts["verdict"]
    return facts | {"word": replication_verdict([facts]) if claim.needs_majority else word}


def csv_row(id: str, facts: Facts) -> Facts:
    cases = pd.DataFrame(facts["cases"], columns=["name", "outcome", "effect"])
    listed = [f"{each['name']}: {each['effect']}, {each['outcome']}" for each in facts["cases"]]
    counts = {outcome: (cases.outcome == outcome).sum() for outcome in OUTCOMES}
    against = "; ".join(cases.name[cases.outcome == "against"])
    evidence = " ".join(filter(None, [*facts["scales"], facts["conditions"], "; ".join(listed)]))
    return facts | counts | {"id": id, "evidence": evidence, "cases_against": against}


def claim_table(*evidence: Evidence) -> Table:
    """Tabulate all verdicts: first on the empirical claims, then on the theorems in `notes/`."""
    by_name = {each.name: each for each in evidence}
    judged = judge_all(all_claims(), by_name)
    facts = {each.id: claim_facts(each, judged[each.id], by_name) for each in all_claims()}
    rows = [csv_row(*each) for each in facts.items()]
    for note in notes_in(evidence[0].store.workspace):
        place = {"note": f"notes/{note.script.name}", "role": "formal", "part": "replication"}
        for check in json.loads(note.verdicts.read_bytes()) if note.verdicts.exists() else []:
            word = "a slip" if check["slip"] else check["verdict"]
            facts[check["id"]] = check | place | {"cases": [], "word": word}
            rows.append(check | place | {"evidence": check["found"]})
    tidy = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(OUTCOMES, "Int64"))
    # One line for each claim, so that a diff names the claims that changed.
    lines = (f"{json.dumps(id)}: {json.dumps(facts[id], ensure_ascii=False)}" for id in facts)
    return Table(tidy, facts="{\n" + ",\n".join(lines) + "\n}\n")


CLAIMS_RESULT = Result("claims", claim_table, part="support")
