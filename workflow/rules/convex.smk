BATCHES = {
    wildcard: (name, batch)
    for name, evidence in plan.evidence.items()
    for wildcard, batch in by_wildcard(evidence.batches).items()
}
ILLUSTRATED_LOSSES = ("squared", "absolute", "quartic", "phase")


def compiled_solver(*losses):
    return [f"{layout.STAMPS}/{loss}.solver" for loss in losses]


def trials_job(wildcards):
    name, batch = BATCHES[wildcards.batch]
    digest = dependencies.convex_digest()
    return job("convex.run_grid", name=name, grid=batch.grid, digest=digest, output=batch.path)


rule compile_solver:
    output:
        touch(compiled_solver("{loss}")),
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        job=lambda w: job("convex.compile_solver", dependencies.convex_digest(), loss=w.loss),
    shell:
        RUN_JOB


rule run_trials:
    input:
        compiled=lambda w: compiled_solver(BATCHES[w.batch][1].grid.loss_name),
    output:
        "results/{batch}.json",
    wildcard_constraints:
        batch=one_of(BATCHES),
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        job=trials_job,
    shell:
        RUN_JOB
