"""Train a few runs without Snakemake, whose start takes as long as an MNIST run."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from robust_sgd.experiments.run_data import downloads_of
from robust_sgd.experiments.runs import Run
from robust_sgd.pipeline.calls import call
from robust_sgd.pipeline.forking import FOR_TRAINING, run_job
from robust_sgd.pipeline.jobs.data import fetch_dataset
from robust_sgd.pipeline.jobs.training import compile_fused_engine
from robust_sgd.pipeline.locking import lock_folder
from robust_sgd.pipeline.plan import Plan
from robust_sgd.pipeline.processes import supervising
from robust_sgd.pipeline.progress import Board, progress_bar
from robust_sgd.records.formats import read_record
from robust_sgd.records.store import Stored


def retrain(plan: Plan, runs: Sequence[Run], cores: str) -> list[Run]:
    """The runs, each with a new record in `results/reruns/`."""
    workspace, workers = plan.workspace, available_cores() if cores == "all" else int(cores)
    paths = [run.path_in(workspace.reruns) for run in runs]
    if gpus := plan.gpus_for(runs):
        workers = min(workers, gpus * plan.options.runs_per_gpu)
    with lock_folder(workspace):
        for dataset in {name for run in runs for name in downloads_of(run.spec)}:
            fetch_dataset(workspace, dataset)
        jobs = []
        for run, path in zip(runs, paths, strict=True):
            path.unlink(missing_ok=True)
            jobs.append((run.short_name, plan.training_job(run, path)))
        with supervising(workspace) as board:
            log = workspace.logs / "reruns.log"
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_bytes(b"")
            if min(workers, len(runs)) > 1 and any(run.engine == "fused" for run in runs):
                run_jobs([("compile", call(compile_fused_engine))], 1, board, log)
            run_jobs(jobs, workers, board, log)
            failure = (
                board.failure.read_text("utf-8") if board.failure.exists() else "A run failed."
            )
    if not all(map(Path.exists, paths)):
        sys.exit(f"{failure}\nThe log is {log}")
    return [
        replace(run, stored=Stored(read_record(path), "local", path))
        for run, path in zip(runs, paths, strict=True)
    ]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_jobs(jobs: list[tuple[str, str]], workers: int, board: Board, log: Path) -> None:
    """Each is a label and a call. No more start once one has failed."""
    pool = ThreadPoolExecutor(workers)
    try:
        waiting = {pool.submit(run_job, *job, FOR_TRAINING, log) for job in jobs}
        with progress_bar(len(jobs), shown=sys.stderr.isatty()) as bar:
            while waiting:
                done, waiting = wait(waiting, 0.5, FIRST_COMPLETED)
                if any(each.result() for each in done):
                    waiting = {each for each in waiting if not each.cancel()}
                bar.update(len(done))
                bar.set_description_str(", ".join(board.running()))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
