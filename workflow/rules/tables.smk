from robust_sgd.digests import source_digest, text_digest
from robust_sgd.study.reference import PAPER_FILE
from robust_sgd.study.store import published_file


def published_files(result):
    return [file for file in map(published_file, result.experiments) if file.exists()]


def table_job(wildcards):
    result = plan.results[wildcards.name]
    tracked = [file.read_text("utf-8-sig") for file in (PAPER_FILE, *published_files(result))]
    return job(
        "tables.make_table",
        # By content, since the times of tracked files say nothing.
        depends_on=[source_digest(*dependencies.TABLES), text_digest(*tracked)],
        result=result,
        experiments={name: plan.experiments[name] for name in result.experiments},
        commands={name: plan.training_command(name) for name in result.experiments},
    )


rule tabulate_figure:
    input:
        local=lambda w: [str(path) for path in plan.local_records(plan.results[w.name])],
        published=lambda w: [ancient(str(file)) for file in published_files(plan.results[w.name])],
    output:
        csv=f"{layout.TABLES}/{{name}}.csv",
        stamp=touch(f"{layout.STAMPS}/{{name}}.tabulated"),
    wildcard_constraints:
        name=one_of(name for name, result in plan.results.items() if result.figure),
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
        stamp=touch(f"{layout.STAMPS}/{{name}}.typeset"),
    wildcard_constraints:
        name=one_of(name for name, result in plan.results.items() if not result.figure),
