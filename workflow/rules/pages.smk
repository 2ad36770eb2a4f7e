from robust_sgd.convex.losses import LOSSES
from robust_sgd.study.pages import DOCS_STAMP

NOTES = {note.source.stem: note for note in notes()}
TEMPLATES = sorted(layout.HOME.glob("workflow/templates/*"))


def note_job(wildcards):
    note = NOTES[wildcards.note]
    digests = [dependencies.note_digest(), content_digest(note.source, *TEMPLATES)]
    return job("notes.execute_note", digests, name=note.name)


def outputs_of(results):
    return [str(path) for result in results for path in result.outputs]


# Fails, and so stops the workflow, if a statement that should hold does not.
rule execute_note:
    input:
        compiled=compiled_solver(*LOSSES),
    output:
        page=report(f"{layout.NOTES}/{{note}}.html", category="Notes"),
        verdicts=f"{layout.NOTES}/{{note}}.json",
    wildcard_constraints:
        note=one_of(NOTES),
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        job=note_job,
    shell:
        RUN_JOB


# It edits passages in place, so the README cannot be its output: Snakemake would delete it first.
rule refresh_docs:
    input:
        tables=[str(result.table_stamp) for result in plan.tables.values()],
    output:
        str(DOCS_STAMP),
    localrule: True
    params:
        job=job("pages.refresh_docs", dependencies.table_digest(False), stamp=DOCS_STAMP),
    shell:
        RUN_JOB


rule write_report:
    input:
        results=outputs_of(plan.tables.values()),
        notes=outputs_of(NOTES.values()),
    output:
        str(layout.REPORT),
    localrule: True
    params:
        job=job(
            "pages.write_report",
            content_digest(layout.HOME / "docs/settings.md", *TEMPLATES),
            output=layout.REPORT,
        ),
    shell:
        RUN_JOB
