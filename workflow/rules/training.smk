from robust_sgd.study import dependencies


def by_wildcard(runs):
    return {str(run.path.relative_to(layout.RUNS).with_suffix("")): run for run in runs}


CHEAP_RUNS = by_wildcard(plan.trainable(costly=False))
COSTLY_RUNS = by_wildcard(plan.trainable(costly=True))
RUNS = CHEAP_RUNS | COSTLY_RUNS
COMPILED = f"{layout.STAMPS}/fused.compiled"


def training_job(wildcards):
    run = RUNS[wildcards.run]
    return job(
        "training.train_network",
        spec=run.spec,
        engine=run.grid.engine,
        device=plan.device_for(run),
        digest=dependencies.training_digest(run.grid.engine),
        labels=labels_file(run.spec.corruption),
        output=run.path,
        log=f"{layout.LOGS}/{wildcards.run}.log",
    )


# Before any training, so that many jobs do not fill numba's cache at once.
rule compile_engine:
    output:
        touch(COMPILED),
    params:
        job=job("training.compile_engine", depends_on=dependencies.training_digest("fused")),
    shell:
        RUN_JOB


rule train_cheap:
    input:
        raw=lambda w: raw_files(RUNS[w.run].spec.dataset),
        labels=lambda w: str(labels_file(RUNS[w.run].spec.corruption)),
        compiled=lambda w: COMPILED if RUNS[w.run].grid.engine == "fused" else [],
    output:
        f"{layout.RUNS}/{{run}}.json",
    log:
        f"{layout.LOGS}/{{run}}.log",
    wildcard_constraints:
        run=one_of(CHEAP_RUNS),
    resources:
        mem_mb=1000,
    params:
        job=training_job,
    shell:
        RUN_JOB


# Matches only unfinished runs that `retrain=` names. To every other rule a costly record is a
# plain input, which nothing can delete or remake.
use rule train_cheap as train_costly with:
    wildcard_constraints:
        run=one_of(COSTLY_RUNS),
