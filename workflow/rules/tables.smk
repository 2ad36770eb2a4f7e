from robust_sgd.study.pages import notes
from robust_sgd.study.reference import PAPER_FILE
from robust_sgd.study.store import published_file


def published_files(result):
    return [file for file in map(published_file, result.reads) if file.exists()]


def table_inputs(wildcards):
    result = plan.tables[wildcards.name]
    return {
        "local": [str(path) for path in plan.local_records(result)],
        "published": [ancient(str(file)) for file in published_files(result)],
        "notes": [str(note.verdicts) for note in notes() if result.name == "claims"],
        "compiled": compiled_solver(*(ILLUSTRATED_LOSSES if result.computes else ())),
    }


def table_job(wildcards):
    result = plan.tables[wildcards.name]
    tracked = content_digest(PAPER_FILE, *published_files(result))
    return job(
        "tables.make_table",
        depends_on=[dependencies.table_digest(result.computes), tracked],
        result=result,
        evidence=[plan.evidence[name] for name in result.reads],
    )


rule tabulate_records:
    input:
        unpack(table_inputs),
    output:
        csv=report(f"{layout.TABLES}/{{name}}.csv", category="Tables"),
        stamp=f"{layout.STAMPS}/{{name}}.table.json",
    wildcard_constraints:
        name=one_of(name for name, result in plan.tables.items() if not result.typeset),
    localrule: True
    params:
        job=table_job,
    shell:
        RUN_JOB


use rule tabulate_records as typeset_table with:
    output:
        csv=report(f"{layout.TABLES}/{{name}}.csv", category="Tables"),
        markdown=f"{layout.TABLES}/{{name}}.md",
        latex=f"{layout.TABLES}/{{name}}.tex",
        stamp=f"{layout.STAMPS}/{{name}}.table.json",
    wildcard_constraints:
        name=one_of(name for name, result in plan.tables.items() if result.typeset),


localrules:
    typeset_table,
