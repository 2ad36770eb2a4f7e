"""The audit: check the records and the prose, make every derived file again, and compare."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from robust_sgd.audit import comparing
from robust_sgd.audit.findings import Audit
from robust_sgd.audit.records import check_records, check_unclaimed_records
from robust_sgd.common.commits import code_state
from robust_sgd.common.files import HOME, TEMPLATES, Workspace
from robust_sgd.common.messages import UserError, listed
from robust_sgd.reporting import documentation
from robust_sgd.reporting.catalogue import PAGES
from robust_sgd.reporting.documentation import GENERATED, PASSAGES, pages, passages_in
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.prose import Prose, read_facts
from robust_sgd.workflow.manifest import Manifest
from robust_sgd.workflow.plan import Plan, Target
from robust_sgd.workflow.running import WorkflowFailed, run_workflow

MOST_REPORTED = 5
UNCOMMITTED = "Published records differ from the last commit: git diff HEAD results/published"
ROUNDED = "Another processor's rounding explains differences in"
LENIENT = {".png": comparing.images_look_the_same, ".html": comparing.reports_show_the_same}


def run_checks(plan: Plan, cores: int) -> Audit:
    audit = Audit(plan.workspace, plan.command)
    check_all_records(audit, plan)
    if not audit.all_readable:
        return audit
    if plan.workspace.is_checkout and code_state([":/results/published"])[1]:
        audit.remarks.append(UNCOMMITTED)
    manifest, doubtful = Manifest(plan), {}
    for target in plan.wanted:
        files = files_to_check(plan, manifest, target)
        if files and not manifest.vouches_for(target):
            doubtful[target.name] = files
        if target.name in plan.catalogue.results and not files:
            audit.not_computed.append(target.name)
        audit.count("tables", any(file.suffix == ".csv" for file in files))
        audit.count("figures", any(file.suffix == ".png" for file in files))
        audit.count("documents", len(files) if target.name in PAGES else 0)
    if doubtful:
        rebuild_and_compare(audit, plan, doubtful, cores)
    if not plan.options.experiments and any(each.name in PAGES for each in plan.wanted):
        is_sound = not audit.faults  # a damaged table of facts would only be reported twice
        check_typed_results(audit, plan)
        if is_sound and plan.catalogue.has_article and plan.workspace.facts.exists():
            check_passages(audit, plan)
    return audit


def check_all_records(audit: Audit, plan: Plan) -> None:
    runs = (run for name in plan.read_experiments for run in plan.evidence[name].runs)
    lenders = {run.stored.file.stem for run in runs if run.stored and run.source == "published"}
    names = lenders.union(plan.read_experiments)
    evidence = [each for name, each in plan.evidence.items() if name in names]
    readable = [check_records(audit, each, plan.evidence) for each in evidence]
    audit.all_readable = check_unclaimed_records(audit, plan.catalogue) and all(readable)


def files_to_check(plan: Plan, manifest: Manifest, target: Target) -> list[Path]:
    """Return the files of `target` that the audit compares with a rebuild.

    A missing file is included if it should exist: it is committed to git, or the target was built
    here before. Missing files that git ignores are left out.
    """
    workspace, own = plan.workspace, plan.catalogue.report
    files = [file for file in target.files if file.parent != workspace.markers]
    if target.name == "report":  # results/report.html may be the copy of another study's report
        others = {each.read_bytes() for each in set(own.parent.glob("report-*.html")) - {own}}
        return [file for file in files if file.is_file() and file.read_bytes() not in others]
    is_tracked = workspace.is_checkout and not plan.options.experiments
    is_expected = is_tracked or any(file.exists() or manifest.entry(file) for file in files)
    ignored = {file for file in files if file.match("notes/*") or file.match("figures/*.pdf")}
    return [file for file in files if file.exists() or (is_expected and file not in ignored)]


def rebuild_and_compare(audit: Audit, plan: Plan, files: dict[str, list[Path]], cores: int) -> None:
    # Remaking a table from an edited record would hide the edit.
    are_doubtful = audit.faults or UNCOMMITTED in audit.remarks
    first = "check the records first, as said above; then " if are_doubtful else ""
    with scratch_plan(plan, list(files)) as scratch:
        try:
            rebuild(scratch, cores)
            results = chain.from_iterable(scratch.topics().values())
            if rounded := [r for r in results if comparing.rounding_explains(plan, scratch, r)]:
                names = ", ".join(each.name for each in rounded)
                audit.remarks.append(f"{ROUNDED} {names}.")
                # Take the shown tables, so that all that is made from them can be compared exactly.
                for result in rounded:
                    for file in ResultFiles.of(result, plan.workspace).tables:
                        shutil.copyfile(file, in_scratch(scratch, file))
                run_workflow(scratch, cores)
        except (UserError, WorkflowFailed) as error:
            cause = str(error).partition("\nThe log")[0].replace(f"{scratch.workspace.root}/", "")
            mend = f"git -C {HOME} diff shows the edits; undo or finish them"
            audit.report(plan.workspace.results, "", f"the rebuild failed: {cause}", mend)
            return
        for name, shown in files.items():
            mend = audit.command("reproduce", name)
            for file in shown:
                compare(audit, file, in_scratch(scratch, file), f"{first}{mend}")


def compare(audit: Audit, shown: Path, rebuilt: Path, mend: str) -> None:
    found = list(islice(comparing.differences(shown, rebuilt), MOST_REPORTED))
    look_the_same = LENIENT.get(shown.suffix)
    if found and shown.is_file() and look_the_same and look_the_same(shown, rebuilt):
        name = audit.workspace.relative(shown)
        audit.remarks.append(f"{name} is not the file that a rebuild gives, but shows its results.")
        return
    for where, what in found:
        audit.report(shown, where, what, mend)


def in_scratch(scratch: Plan, file: Path) -> Path:
    """Map a file's path in the user's working folder to its path in the scratch folder."""
    return scratch.workspace.root / file.relative_to(scratch.workspace.original)


@contextmanager
def scratch_plan(plan: Plan, names: Sequence[str]) -> Iterator[Plan]:
    """Yield a plan that builds `names` in a temporary folder, with copies of the records."""
    trial_sets = (each for evidence in plan.evidence.values() for each in evidence.trial_sets)
    sources = [*plan.workspace.published.glob("*.jsonl"), *plan.finished_records()]
    sources += (each.path for each in trial_sets if each.grid.timed and each.source)  # times vary
    sources += plan.targets["docs"].also_writes if "docs" in names else ()
    with TemporaryDirectory(prefix="robust-sgd-audit-") as folder:
        workspace = Workspace(Path(folder).resolve())
        workspace.stand_in_for(plan.workspace)
        for source in sources:
            copy = workspace.root / plan.workspace.relative(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        yield Plan(workspace, plan.options.model_copy(update={"only": tuple(names)}))


def rebuild(scratch: Plan, cores: int) -> None:
    names = listed([each.name for each in scratch.wanted])
    print(
        f"Rebuilding {names} in {scratch.workspace.root}, with all that they are made from. "
        "`reproduce` has not made them here, or something has changed since.",
        file=sys.stderr,
    )
    run_workflow(scratch, cores)


LEVEL = r"confidence|interval|level|quantile|percentile|range|band"
PERCENTAGE = re.compile(rf"\d+\.\d+ ?\\?%(?!\s+(?i:{LEVEL}))")


def check_typed_results(audit: Audit, plan: Plan) -> None:
    texts = {file: comparing.text_of(file) for file in sorted(TEMPLATES.glob("[!.]*.*"))}
    texts |= pages(plan.workspace) if "docs" in plan.targets else {}
    for file, text in texts.items():
        for number in PERCENTAGE.findall(GENERATED.sub("", text)) if file.suffix != ".css" else []:
            what = "this looks like a result, but is typed rather than looked up"
            audit.report(file, number, what, "look it up in a template, or take it out")


def check_passages(audit: Audit, plan: Plan) -> None:
    """Add a fault to `audit` for each generated passage that is missing from the docs or outdated.

    A passage is outdated if its template was written for another verdict than the current one.
    """
    if "docs" in plan.targets:
        found = {name for text in pages(plan.workspace).values() for name in passages_in(text)}
        for name in sorted(set(PASSAGES) - found):
            what = "no page has this generated passage"
            mend = f"put <!-- generated: {name} --> and <!-- end --> back, each on a line"
            audit.report(plan.workspace.root / "README.md", name, what, mend)
    prose = Prose(read_facts(plan.workspace))
    for name in documentation.WITH_VERDICTS:
        prose.render(f"{name}.md", **documentation.passage_values(plan.catalogue))
    prose.render("article.typ", figure=str, string=str)
    for template, change in prose.outdated:
        mend = f"rewrite the passage, then run {audit.command('reproduce')}"
        audit.report(TEMPLATES / template, "", f"a passage is outdated, since {change}", mend)
