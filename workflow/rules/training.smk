from robust_sgd.study import dependencies
from robust_sgd.study.costs import memory_mb, minutes


def by_wildcard(runs):
    """Each run by its record's path, between `results/` and `.json`."""
    return {str(run.path.relative_to("results").with_suffix("")): run for run in runs}


CHEAP_RUNS = by_wildcard(plan.trainable(costly=False))
COSTLY_RUNS = by_wildcard(plan.trainable(costly=True))
RERUNS = by_wildcard(plan.reruns())
RUNS = CHEAP_RUNS | COSTLY_RUNS | RERUNS
COMPILED = f"{layout.STAMPS}/fused.compiled"


def device(wildcards):
    return plan.device_for(RUNS[wildcards.run])


def training_job(wildcards):
    run = RUNS[wildcards.run]
    return job(
        "training.train_network",
        spec=run.spec,
        engine=run.grid.engine,
        device=device(wildcards),
        digest=dependencies.training_digest(run.grid.engine),
        labels=labels_file(run.spec.corruption),
        output=run.path,
    )


# Before any training, so that many jobs do not fill numba's cache at once.
rule compile_engine:
    output:
        touch(COMPILED),
    resources:
        mem_mb=1000,
        runtime=10,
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
        "results/{run}.json",
    log:
        f"{layout.LOGS}/{{run}}.log",
    wildcard_constraints:
        run=one_of(CHEAP_RUNS),
    resources:
        gpu=lambda w: int(device(w) != "cpu"),
        mem_mb=lambda w: memory_mb(RUNS[w.run].spec, RUNS[w.run].grid.engine),
        runtime=lambda w: minutes(RUNS[w.run].spec, RUNS[w.run].grid.engine, device(w)),
    params:
        job=training_job,
    shell:
        RUN_JOB


# Matches only unfinished runs that `retrain=` names. To every other rule a costly record is a
# plain input, which nothing can delete or remake.
use rule train_cheap as train_costly with:
    wildcard_constraints:
        run=one_of(COSTLY_RUNS),


# For `robust-sgd cell` and `audit --recompute`.
use rule train_cheap as train_again with:
    wildcard_constraints:
        run=one_of(RERUNS),
