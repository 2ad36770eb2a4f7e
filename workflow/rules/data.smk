from robust_sgd.study.reference import sources
from robust_sgd.study.store import labels_file

CORRUPTIONS = {
    str(labels_file(run.spec.corruption).relative_to(layout.LABELS)): run.spec.corruption
    for run in plan.trainable(costly=False) + plan.trainable(costly=True) + plan.reruns()
}


def raw_files(dataset):
    return [f"{layout.DOWNLOADS}/{dataset}/{file}" for file in sources()[dataset].files]


rule download_file:
    output:
        f"{layout.DOWNLOADS}/{{dataset}}/{{file}}",
    wildcard_constraints:
        dataset="mnist",
    localrule: True  # a cluster's compute nodes are often offline
    resources:
        downloads=1,
    params:
        job=lambda w: job("data.download_file", dataset=w.dataset, file=w.file),
    shell:
        RUN_JOB


rule download_cifar:
    output:
        raw_files("cifar10"),
    localrule: True
    resources:
        downloads=1,
    params:
        job=job("data.download_cifar"),
    shell:
        RUN_JOB


rule unpack_digits:
    output:
        raw_files("digits"),
    localrule: True
    params:
        job=job("data.unpack_digits", depends_on=sources()["digits"].data_hash),
    shell:
        RUN_JOB


rule corrupt_labels:
    input:
        raw=lambda w: raw_files(CORRUPTIONS[w.labels].dataset),
    output:
        f"{layout.LABELS}/{{labels}}",
    wildcard_constraints:
        labels=one_of(CORRUPTIONS),
    localrule: True
    params:
        job=lambda w: job(
            "data.corrupt_labels",
            corruption=CORRUPTIONS[w.labels],
            output=layout.LABELS / w.labels,
        ),
    shell:
        RUN_JOB
