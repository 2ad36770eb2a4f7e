# Before any training, so that many jobs do not fill numba's cache at once.
rule compile_engine:
    output:
        marker=touch("results/stamps/fused.compiled"),
    log:
        "results/logs/compile_engine.log",
    priority: 2
    conda:
        "../envs/jobs.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        python=options.python,
        code=code_digest("robust_sgd.networks.fused.steps"),
    message:
        "compile the fused engine"
    shell:
        "{params.python:q} -Pm robust_sgd.workflow compile_engine 2> {log:q}"
