from robust_sgd.experiments.run_data import downloads_of
from robust_sgd.experiments.versions import part_digest
from robust_sgd.pipeline.jobs.training import compile_fused_engine
from robust_sgd.pipeline.resources import memory_mb, minutes

RUNS = by_wildcard(plan.training_jobs())
ON_GPU = {name for name, run in RUNS.items() if plan.is_on_gpu(run)}
COSTLY = {name for name, run in RUNS.items() if catalogue.is_costly([run.experiment])} - ON_GPU
CHEAP = RUNS.keys() - COSTLY - ON_GPU
COMPILED = f"{workspace.stamps}/fused.compiled"


def inputs_if_among(names):
    """Any other record gets an input that cannot exist, so Snakemake passes over the rule.

    To every rule, a finished costly record is thus a plain input, which nothing deletes or remakes.
    """

    def inputs(wildcards):
        if wildcards.run not in names:
            return {"not_asked_for": f"{workspace.stamps}/no such file"}
        run = RUNS[wildcards.run]
        compiled = COMPILED if run.engine == "fused" else []
        raw = [file for name in downloads_of(run.spec) for file in raw_files(name)]
        return {"raw": raw, "compiled": compiled}

    return unpack(inputs)


def of_run(function, otherwise):
    return lambda w: function(RUNS[w.run]) if w.run in RUNS else otherwise


# Before any training, so that many jobs do not fill numba's cache at once.
rule compile_engine:
    output:
        touch(COMPILED),
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        label="compile the fused engine",
        job=call(compile_fused_engine, depends_on=part_digest("fused")),
    run:
        execute(params)


rule train_cheap:
    input:
        inputs_if_among(CHEAP),
    output:
        "results/{run}.json",
    log:
        f"{workspace.logs}/{{run}}.log",
    wildcard_constraints:
        run=in_the_folders_of(CHEAP),
    resources:
        gpu=of_run(lambda run: int(plan.is_on_gpu(run)), 0),
        mem_mb=of_run(lambda run: memory_mb(run.spec, run.engine), 0),
        runtime=of_run(lambda run: minutes(run.spec, run.engine, plan.device_for(run)), 1),
    params:
        label=of_run(lambda run: run.short_name, ""),
        job=of_run(lambda run: plan.training_job(run, run.path_in(workspace.runs)), ""),
    run:
        execute(params)


use rule train_cheap as train_costly with:
    input:
        inputs_if_among(COSTLY),
    wildcard_constraints:
        run=in_the_folders_of(COSTLY),


# A rule of its own, so that a cluster's profile can send just these runs to its GPU partition.
use rule train_cheap as train_on_gpu with:
    input:
        inputs_if_among(ON_GPU),
    wildcard_constraints:
        run=in_the_folders_of(ON_GPU),
