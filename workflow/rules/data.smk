from functools import cache

from robust_sgd.experiments.run_data import DOWNLOADS
from robust_sgd.pipeline.jobs.data import fetch_dataset


@cache
def raw_files(dataset):
    return list(map(str, DOWNLOADS[dataset].files(workspace.downloads / dataset)))


for name in DOWNLOADS:

    rule:
        name:
            f"fetch_{name}"
        output:
            raw_files(name),
        localrule: True  # a cluster's compute nodes are often offline
        resources:
            downloads=1,
        params:
            label=f"fetch {name}",
            job=call(
                fetch_dataset, DOWNLOADS[name].source.data_hash, workspace=workspace, name=name
            ),
        run:
            execute(params)
