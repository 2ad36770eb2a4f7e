from robust_sgd.digests import text_digest
from robust_sgd.study.reference import PAPER_FILE
from robust_sgd.study.store import published_file


def published_files(result):
    return [file for file in map(published_file, result.reads) if file.exists()]


def table_inputs(wildcards):
    result = plan.results[wildcards.name]
    computes = result.table.startswith("illustrations.")
    return {
        "local": [str(path) for path in plan.local_records(result)],
        "published": [ancient(str(file)) for file in published_files(result)],
        "compiled": compiled_solver(*(ILLUSTRATED_LOSSES if computes else ())),
    }


def table_job(wildcards):
    result = plan.results[wildcards.name]
    tracked = [file.read_text("utf-8-sig") for file in (PAPER_FILE, *published_files(result))]
    return job(
        "tables.make_table",
        # By content, since the times of tracked files say nothing.
        depends_on=[dependencies.table_digest(result.table), text_digest(*tracked)],
        result=result,
        evidence=[plan.evidence[name] for name in result.reads],
    )


rule tabulate_figure:
    input:
        unpack(table_inputs),
    output:
        csv=f"{layout.TABLES}/{{name}}.csv",
        stamp=touch(f"{layout.STAMPS}/{{name}}.tabulated"),
    wildcard_constraints:
        name=one_of(name for name, result in plan.results.items() if not result.typeset),
    localrule: True
    params:
        job=table_job,
    shell:
        RUN_JOB


use rule tabulate_figure as typeset_table with:
    output:
        csv=f"{layout.TABLES}/{{name}}.csv",
        markdown=f"{layout.TABLES}/{{name}}.md",
        latex=f"{layout.TABLES}/{{name}}.tex",
        stamp=touch(f"{layout.STAMPS}/{{name}}.tabulated"),
    wildcard_constraints:
        name=one_of(name for name, result in plan.results.items() if result.typeset),
