"""Fill in the article, and the passages of the README and the docs that quote results.

A passage stands between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robust_sgd.common.files import Workspace
from robust_sgd.common.messages import UserError
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.prose import Prose, read_facts

GENERATED = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
MARKER = re.compile(r"<!--\s*(?:generated|end\b)", re.IGNORECASE)
LOCAL_LINK = re.compile(r"\]\(#([^)]+)\)")


def table_text(catalogue: Catalogue, name: str) -> str:
    """A result's Markdown table with its footnotes and without its title, if that is made."""
    file = ResultFiles(catalogue.workspace, name).markdown
    return file.read_text("utf-8-sig").partition("\n\n")[2] if file.exists() else ""


def costs(catalogue: Catalogue) -> Iterator[tuple[str, int, float, str]]:
    """Yield each published experiment's name, count of runs, core-minutes and processors."""
    for name in sorted(catalogue.experiments):
        if runs := [each.provenance for each in catalogue.store.published(name).records.values()]:
            minutes = sum(run.cpu_seconds or run.seconds for run in runs) / 60
            processors = sorted({run.processor.split()[-1] for run in runs})
            yield name, len(runs), minutes, ", ".join(processors)


WITH_VERDICTS = ("scorecard", "findings", "limits", "advice", "replication")
PASSAGES = ("costs", *WITH_VERDICTS, "tables", "errata", "sources-claims", "claims")
"""The names of all generated passages. Each has the template `NAME.md`."""


def pages(workspace: Workspace) -> dict[Path, str]:
    files = [*workspace.root.glob("README.md"), *sorted(workspace.root.glob("docs/*.md"))]
    return {file: file.read_text("utf-8-sig") for file in files}


def passages_in(text: str) -> list[str]:
    return [passage[2] for passage in GENERATED.finditer(text) if passage[2] in PASSAGES]


def passage_values(catalogue: Catalogue) -> dict[str, Any]:
    """What the templates of the passages are given, besides the facts."""
    table = partial(table_text, catalogue)
    return {"results": catalogue.results, "table": table, "costs": costs(catalogue)}


def refreshed_docs(catalogue: Catalogue) -> dict[Path, str]:
    """Return the new text of the README and each docs page, by path. No file is written."""
    texts, prose = pages(catalogue.workspace), Prose(read_facts(catalogue.workspace))
    for file, text in texts.items():
        if len(MARKER.findall(text)) != 2 * len(passages_in(text)):
            fault = "a `generated` comment is misspelt, names no passage, or lacks its `end`"
            raise UserError(f"{file}: {fault}")
    prose.link, passages = lambda text, anchor: f"[{text}](#{anchor})", dict[str, str]()
    present = {name for text in texts.values() for name in passages_in(text)}
    for name in (each for each in PASSAGES if each in present):
        linked = set(LOCAL_LINK.findall("".join(passages.values())))  # a list of claims needs them
        passages[name] = prose.render(f"{name}.md", linked=linked, **passage_values(catalogue))
    for file, text in texts.items():
        texts[file] = GENERATED.sub(lambda at: f"{at[1]}{passages[at[2]].strip()}\n{at[3]}", text)
    page_of = {id: file for file, text in texts.items() for id in re.findall('id="(.*?)"', text)}

    def with_its_page(file: Path, link: re.Match[str]) -> str:
        page = page_of.get(link[1], file)
        return f"]({'' if page == file else os.path.relpath(page, file.parent)}#{link[1]})"

    return {file: LOCAL_LINK.sub(partial(with_its_page, file), texts[file]) for file in texts}


typst_string = partial(json.dumps, ensure_ascii=False)


def render_article(catalogue: Catalogue, prose: Prose) -> bytes:
    """Return the article as PDF bytes, which are reproducible: no date, and no system fonts."""
    import typst

    from robust_sgd.reporting.figures import bare_figure

    with TemporaryDirectory() as folder:

        def figure(name: str) -> str:
            result = catalogue.results[name]
            image, marks = bare_figure(ResultFiles.of(result, catalogue.workspace), result)
            Path(folder, f"{name}.svg").write_bytes(image)
            return f"{typst_string(name)}, {typst_string(marks)}"

        quoting = replace(
            prose,
            link=lambda number, anchor: f"#traced({typst_string(number)}, {typst_string(anchor)});",
            cite=lambda ids: f" #sources({typst_string(', '.join(ids))});",
        )
        text = quoting.render("article.typ", figure=figure, string=typst_string)
        Path(folder, "article.typ").write_text(text, "utf-8")
        return typst.compile(Path(folder, "article.typ"), ignore_system_fonts=True)
