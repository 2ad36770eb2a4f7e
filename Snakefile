# data → one job a run → records → tables → figures, claims → report
#
#   snakemake -c all                                  everything, from published costly records
#   snakemake -c all --config retrain=table2,table3   train those from raw data (or retrain=all)
#   snakemake -c all --config train_missing=table4    train only the runs that have no record
#   snakemake -c all --config only=digits,mkl-fig3    only the named results
#   snakemake -c all --config experiments=mine.yaml   your experiments instead of config/*.yaml
#
# Reading this file changes nothing on disk.

from contextlib import ExitStack
from pathlib import Path

from robust_sgd.common.workspace import Workspace
from robust_sgd.pipeline import rare_collection
from robust_sgd.pipeline.locking import lock_folder
from robust_sgd.pipeline.options import Options
from robust_sgd.pipeline.plan import Plan
from robust_sgd.pipeline.progress import one_message

workspace = Workspace(Path())  # Snakemake's paths start at the folder that it runs in
with one_message():
    plan = Plan(workspace, Options.from_config(config))
    targets = [str(path) for path in plan.files()]
    due = plan.due()
catalogue = plan.catalogue
held_until_exit = ExitStack()
DEFAULT_JOBS_A_SECOND = 100


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/convex.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/pages.smk"


onstart:
    with one_message():
        held_until_exit.enter_context(lock_folder(workspace))
        # Under a rate limit, each finished job leaves a timer that wakes the scheduler every second
        # from then on. So Snakemake's default limit goes, and only a user's stricter one stays.
        limit = workflow.scheduler.job_rate_limiter
        if limit and limit.max_jobs >= DEFAULT_JOBS_A_SECOND * limit.timespan:
            workflow.scheduler.job_rate_limiter = None
        # A cluster hands out its own GPUs. Here, no more GPU jobs start than fit.
        if workflow.local_exec and (gpus := plan.gpus_for(due)):
            places = gpus * plan.options.runs_per_gpu
            workflow.register_resource("gpu", places)
            # The scheduler exists by now, and counts down only the resources in this table.
            workflow.scheduler.global_resources["gpu"] = places


rule all:
    default_target: True
    input:
        targets,
