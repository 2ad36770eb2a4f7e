"""The passages of the README and the docs that quote results. They are generated from the tables.

A passage stands between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from robust_sgd.study import layout
from robust_sgd.study.experiments import shipped_experiments
from robust_sgd.study.records import read_records
from robust_sgd.study.tables.typesetting import markdown_text
from robust_sgd.study.verdicts import count_verdicts

GENERATED = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
REPAIR = " Repair: "
REPLICATES = {
    "holds": "replicates",
    "holds with conditions": "mostly replicates",
    "fails": "mostly does not replicate",
    "not tested": "has no verdict",
}
BEATS = {
    "holds": "beats",
    "holds with conditions": "sometimes beats",
    "fails": "shows no gain over",
}
Row = dict[str, str]


def rows(name: str) -> list[Row]:
    file = layout.TABLES / f"{name}.csv"
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines())) if file.exists() else []


def is_proof(claim: Row) -> bool:
    return claim["evidence"].startswith("See notes/")


def at_most_noise(cells: list[Row], key: str) -> list[str]:
    """SGD's value and that of keeping 0.6, at ε = 0.4, if the table has both."""
    last = {cell["column"]: cell for cell in cells if cell["eps"] == "0.4" and cell["mean"]}
    found = [f"{float(last[c][key]):.1f}%" for c in ("sgd", "0.6") if c in last]
    return found if len(found) == 2 else []


def table_finding(name: str, words: str, verdict: str) -> str:
    cells = rows(name)
    if not any(cell["mean"] for cell in cells):
        return f"**{words} is not run.**"
    tally = count_verdicts(cell["verdict"] for cell in cells)
    text = f"**{words} {REPLICATES[verdict]}**: {tally}."
    if ours := at_most_noise(cells, "mean"):
        paper = " and ".join(at_most_noise(cells, "paper"))
        text += (
            f" With 40% wrong labels, SGD reaches {ours[0]} and keeping 0.6 of each batch "
            f"{ours[1]}; the paper has {paper}."
        )
    return text


def findings() -> str:
    claims = {claim["id"]: claim for claim in rows("claims")}
    names = {
        "table2": "Table 2 (MNIST, directed noise)",
        "table3": "Table 3 (MNIST, random noise)",
        "table4": "Table 4 (CIFAR-10)",
    }
    lines = [
        table_finding(name, words, claims[f"mkl-{name}"]["verdict"])
        for name, words in names.items()
        if rows(name)
    ]
    if (reduced := claims.get("cifar-reduced")) and (outcome := BEATS.get(reduced["verdict"])):
        lines.append(
            f"**On CIFAR-10 at reduced scale, MKL-SGD {outcome} SGD.** That says little about the "
            f"paper's scale. {reduced['evidence']}"
        )
    for words, id in {
        "Table 3 may have been made without dropout.": "control-dropout",
        "Selection can starve a class.": "class-starvation",
        "The two methods combine well on MNIST.": "combined-mnist",
    }.items():
        if id in claims and claims[id]["verdict"].startswith("holds"):
            lines.append(f"**{words}** {claims[id]['evidence']}")
    for words, id in {
        "MKL-SGD beats SGD on regression with outliers": "mkl-regression",
        "A larger k is more robust": "mkl-more-robust",
        "aProx tolerates far more step sizes": "aprox-step-sizes",
    }.items():
        if id in claims and (share := re.search(r"\d+ of \d+", claims[id]["evidence"])):
            lines.append(f"**{words}** in {share[0]} settings.")
    if proofs := list(filter(is_proof, claims.values())):
        failed = Counter(claim["source"] for claim in proofs if claim["verdict"] == "fails")
        where = " and ".join(f"{count} in the {source}" for source, count in failed.items())
        lines.append(
            f"**Proofs.** Of {len(proofs)} formal statements, {failed.total()} fail as printed"
            + f": {where}. Each has a counterexample and a repair." * bool(failed)
        )
    return "".join(f"- {line}\n" for line in lines)


def tables() -> str:
    files = [layout.TABLES / f"{name}.md" for name in TYPESET]
    return "\n".join("##" + file.read_text("utf-8-sig") for file in files if file.exists())


def claims() -> str:
    columns = ("source", "statement", "verdict", "evidence")
    lines = [[column.capitalize() for column in columns], ["---"] * len(columns)]
    empirical = (claim for claim in rows("claims") if not is_proof(claim))
    lines += [[markdown_text(claim[column]) for column in columns] for claim in empirical]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def errata() -> str:
    passages, holding = [], []
    for claim in filter(is_proof, rows("claims")):
        note, _, evidence = claim["evidence"].removeprefix("See ").partition(". ")
        found, _, repair = map(markdown_text, evidence.partition(REPAIR))
        if claim["verdict"] == "holds":
            holding.append(f"[`{claim['id']}`](../{note})")
            continue
        passages.append(
            f"**[`{claim['id']}`](../{note}): {claim['verdict']}.** "
            f"{markdown_text(claim['statement'])}\n\n- *Counterexample.* {found}\n- *Repair.* "
            f"{repair}\n"
        )
    return "\n".join([*passages, f"**These hold as printed:** {', '.join(holding)}.\n"])


def costs() -> str:
    lines = ["| Experiment | Runs | Core-minutes | Processor |\n|---|---|---|---|\n"]
    for file in sorted(layout.PUBLISHED.glob("*.jsonl")):
        runs = [record.provenance for record in read_records(file).values()]
        if file.stem in shipped_experiments():
            minutes = sum(run.seconds for run in runs) / 60
            processors = markdown_text(", ".join(sorted({run.processor for run in runs})))
            lines.append(f"| `{file.stem}` | {len(runs)} | {minutes:.0f} | {processors} |\n")
    return "".join(lines)


TYPESET = ("table1", "table2", "table3", "table4", "table4-small", "controls", "digits")
PASSAGES: dict[str, Callable[[], str]] = {
    each.__name__: each for each in (findings, tables, claims, errata, costs)
}


def refreshed_docs() -> dict[Path, str]:
    """The working folder's README and docs as they should be."""

    def refresh(passage: re.Match[str]) -> str:
        return passage[1] + PASSAGES[passage[2]]() + passage[3]

    files = [*Path().glob("README.md"), *sorted(Path("docs").glob("*.md"))]
    return {file: GENERATED.sub(refresh, file.read_text("utf-8-sig")) for file in files}
