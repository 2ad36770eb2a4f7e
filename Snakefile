# data → corrupted labels → one job a run → records → tables → figures, claims → report
#
#   snakemake -c all                                  everything, from published costly records
#   snakemake -c all --config retrain=table2,table3   train those from raw data (or retrain=all)
#   snakemake -c all --config only=digits,mkl-fig3    only the named results
#   snakemake -c all --config experiments=mine.yaml   your experiments instead of config/*.yaml

from robust_sgd.study import layout
from robust_sgd.study.locking import lock_folder
from robust_sgd.study.plan import Plan
from robust_sgd.study.stamps import drop_outdated_stamps


include: "workflow/rules/common.smk"


with one_message():
    plan = Plan.from_options(config)
    targets = [str(path) for path in plan.targets()]
    due = plan.due()
drop_outdated_stamps()


include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/convex.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/pages.smk"


onstart:
    with one_message():
        held_locks.append(lock_folder())
        # A cluster hands out its own GPUs. Here, no more GPU jobs start than there are GPUs.
        if workflow.local_exec and (gpus := plan.gpus_for(due)):
            workflow.register_resource("gpu", gpus)


rule all:
    default_target: True
    input:
        targets,
