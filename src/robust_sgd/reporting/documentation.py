"""The passages of the README and the docs that quote results. They are generated from the tables.

A passage stands between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from robust_sgd.common.errors import UserError
from robust_sgd.common.workspace import Workspace
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.paper.headlines import ERRATA, HOW_TO_READ, LIMITS, headlines
from robust_sgd.paper.quoting import Row
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.origins import Origin, name_of
from robust_sgd.reporting.typesetting import markdown_text

GENERATED = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
MARKER = re.compile(r"<!--\s*(?:generated|end\b)", re.IGNORECASE)
BROKEN_MARKER = "a `generated` comment is misspelt, names no passage, or lacks its `end`"


def rows_of(catalogue: Catalogue, name: str) -> list[Row]:
    return ResultFiles(catalogue.workspace, name).rows()


def claim_rows(catalogue: Catalogue) -> list[Row]:
    return rows_of(catalogue, "claims")


def unpadded_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """For cells so long that aligning them would only add spaces."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def findings(catalogue: Catalogue, claims_page: str, errata_page: str) -> str:
    """Each headline links to its claim, on the page at this address."""
    lines = []
    for lead, detail, evidence in headlines(partial(rows_of, catalogue)):
        link = errata_page if evidence == ERRATA else f"{claims_page}#claim-{evidence}"
        lines.append(f"- **[{lead}]({link})** {detail}\n")
    return "".join(lines) + f"\n{HOW_TO_READ}\n" if lines else ""


def limits(catalogue: Catalogue) -> str:
    return "".join(f"- {limit}\n" for limit in LIMITS)


def case_counts(claim: Row) -> str:
    if claim["verdict"] == "not tested" or claim["note"]:
        return ""
    return f"{claim['for']} for, {claim['against']} against, {claim['undecided']} undecided"


def tables(catalogue: Catalogue) -> str:
    typeset = (name for name, result in catalogue.results.items() if result.typeset)
    files = (ResultFiles(catalogue.workspace, name).markdown for name in typeset)
    return "\n".join("##" + file.read_text("utf-8-sig") for file in files if file.exists())


def claims(catalogue: Catalogue) -> str:
    rows = []
    for claim in (claim for claim in claim_rows(catalogue) if not claim["note"]):
        name = f'<a id="claim-{claim["id"]}"></a>`{claim["id"]}`, {claim["source"]}'
        texts = claim["statement"], claim["verdict"], case_counts(claim), claim["evidence"]
        rows.append([name, *map(markdown_text, texts)])
    return unpadded_table(["Claim", "Statement", "Verdict", "Cases", "Evidence"], rows)


def errata(catalogue: Catalogue) -> str:
    passages, holding = [], []
    for claim in (claim for claim in claim_rows(catalogue) if claim["note"]):
        link = f"[`{claim['id']}`](../{claim['note']})"
        if claim["verdict"] == "holds":
            holding.append(link)
        else:
            verdict = "a slip" if claim["slip"] == "True" else claim["verdict"]
            passages.append(
                f"**{link}: {verdict}.** {markdown_text(claim['statement'])}\n\n"
                f"- *Counterexample.* {markdown_text(claim['found'])}\n"
                f"- *Repair.* {markdown_text(claim['repair'])}\n"
            )
    return "\n".join([*passages, f"**These hold as printed:** {', '.join(holding)}.\n"])


def costs(catalogue: Catalogue) -> str:
    rows = []
    for name in sorted(catalogue.experiments):
        if runs := [each.provenance for each in catalogue.store.published(name).records.values()]:
            minutes = sum(run.cpu_seconds or run.seconds for run in runs) / 60
            processors = markdown_text(", ".join(sorted({run.processor for run in runs})))
            rows.append([f"`{name}`", str(len(runs)), f"{minutes:.0f}", processors])
    return unpadded_table(["Experiment", "Runs", "Core-minutes", "Processor"], rows)


PASSAGES: dict[str, Callable[[Catalogue], str]] = {
    "findings": partial(findings, claims_page="docs/results.md", errata_page="docs/errata.md"),
    "limits": limits,
    "tables": tables,
    "claims": claims,
    "errata": errata,
    "costs": costs,
}


def pages(workspace: Workspace) -> dict[Path, str]:
    files = [*workspace.root.glob("README.md"), *sorted(workspace.root.glob("docs/*.md"))]
    return {file: file.read_text("utf-8-sig") for file in files}


def passages_in(text: str) -> list[str]:
    return [passage[2] for passage in GENERATED.finditer(text) if passage[2] in PASSAGES]


def has_a_broken_marker(text: str) -> bool:
    return len(MARKER.findall(text)) != 2 * len(passages_in(text))


def docs_origin(workspace: Workspace) -> Origin:
    found = {name_of(workspace, file): passages_in(text) for file, text in pages(workspace).items()}
    return Origin(passages={name: names for name, names in found.items() if names})


def refreshed(catalogue: Catalogue, text: str) -> str:
    return GENERATED.sub(lambda found: found[1] + PASSAGES[found[2]](catalogue) + found[3], text)


def refreshed_docs(catalogue: Catalogue) -> dict[Path, str]:
    """The working folder's README and docs as they should be."""
    texts = pages(catalogue.workspace)
    for file in (file for file, text in texts.items() if has_a_broken_marker(text)):
        raise UserError(f"{file}: {BROKEN_MARKER}")
    return {file: refreshed(catalogue, text) for file, text in texts.items()}
