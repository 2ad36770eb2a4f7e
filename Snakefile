# download → corrupt labels → one training job a run → tables → figures
#
#   snakemake -c all                                  everything, from published costly records
#   snakemake -c all --config retrain=table2,table3   train those from raw data (or retrain=all)
#   snakemake -c all --config only=digits             only the named results
#   snakemake -c all --config experiments=mine.yaml   your experiments instead of config/*.yaml

from robust_sgd.study import layout
from robust_sgd.study.locking import lock_folder
from robust_sgd.study.plan import Plan


include: "workflow/rules/common.smk"


with one_message():
    plan = Plan.from_options(config)


include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/convex.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"


onstart:
    with one_message():
        held_locks.append(lock_folder())


rule all:
    default_target: True
    input:
        [str(path) for path in plan.targets()],
