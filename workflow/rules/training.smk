rule fetch_dataset:
    output:
        checksums="data/downloads/{dataset}/SHA256SUMS",
    log:
        "results/logs/fetch_dataset/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DOWNLOADS),
    localrule: True  # a cluster's compute nodes are often offline
    conda:
        "../envs/jobs.yaml"
    resources:
        mem_mb=1500,
        runtime=60,
    params:
        python=options.python,
        folder=folder,
        data_hash=lambda wildcards: DOWNLOADS[wildcards.dataset].source.data_hash,
    message:
        "fetch {wildcards.dataset}"
    shell:
        "{params.python:q} -Pm robust_sgd.workflow fetch_dataset {wildcards.dataset}"
        " {params.folder} 2> {log:q}"


# One file serves all runs with the same data, noise, rate and seed.
rule corrupt_labels:
    input:
        data=downloads_for_labels,
    output:
        labels="results/labels/{labels}.csv",
    log:
        "results/logs/corrupt_labels/{labels}.log",
    priority: 1
    localrule: True
    conda:
        "../envs/jobs.yaml"
    resources:
        mem_mb=2000,
        runtime=5,
    params:
        python=untracked(lambda _: options.python),
        run=untracked(lambda wildcards: run_arguments(run_with(wildcards.labels).full_name)),
        study=untracked(study),
    message:
        "labels {wildcards.labels}"
    shell:
        "{params.python:q} -Pm robust_sgd.workflow corrupt_labels {params.run} {params.study}"
        " 2> {log:q}"


# A record's path holds its settings and a digest of the code that trains, so nothing else
# makes a finished run train again.
rule train:
    input:
        unpack(training_inputs),
    output:
        record="results/{folder}/{run}.json",
    log:
        "results/logs/{folder}/{run}.log",
    wildcard_constraints:
        folder=folders_of_runs(on_gpu=False),
        run="[^/]+",
    priority: 1
    conda:
        "../envs/jobs.yaml"
    resources:
        gpu=lambda wildcards: int(plan.is_on_gpu(run_of(wildcards))),
        mem_mb=lambda wildcards: memory_mb(run_of(wildcards)),
        runtime=lambda wildcards: minutes(run_of(wildcards), plan.device_for(run_of(wildcards))),
    params:
        python=untracked(lambda _: options.python),
        label=untracked(lambda wildcards: run_of(wildcards).short_name),
        run=untracked(lambda wildcards: run_arguments(run_of(wildcards).full_name)),
        device=untracked(device_arguments),
        study=untracked(study),
    message:
        "{params.label}"
    shell:
        "{params.python:q} -Pm robust_sgd.workflow train {params.run} {params.device}"
        " --output {output:q} {params.study} 2>> {log:q}"


# A rule of its own, so that a cluster's profile can send just these runs to its GPU partition.
use rule train as train_on_gpu with:
    wildcard_constraints:
        folder=folders_of_runs(on_gpu=True),
        run="[^/]+",
