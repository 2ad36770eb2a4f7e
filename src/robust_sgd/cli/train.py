import sys
from typing import Annotated

import typer

from robust_sgd.cli import shared
from robust_sgd.workflow.opening import open_plan


def train(
    table: str,
    eps: shared.Eps,
    column: shared.Column,
    seed: Annotated[int, typer.Option(metavar="S")],
    device: shared.Device = None,
    directory: shared.Directory = None,
    config_file: shared.ConfigFile = None,
) -> None:
    """Train one run without Snakemake, for example from your own cluster script:

    python -m robust_sgd.train table4 --eps 0.2 --column 0.5 --seed 0

    The record goes where the workflow would put it. Repeating the command resumes a killed run.
    """
    from filelock import FileLock

    from robust_sgd.cells.lookup import find_cell, runs_of_seed
    from robust_sgd.training.data import downloads_of
    from robust_sgd.workflow.jobs.data import fetch_dataset
    from robust_sgd.workflow.jobs.training import compile_engine, train_network, write_labels

    plan = open_plan(directory, config_file, writes=True, only=[table], device=device)
    [run] = runs_of_seed(find_cell(plan, eps, column, None), seed)
    if run.stored and run.source == "local":
        print(run.stored.file)
        return
    workspace, record = plan.workspace, run.path_in(plan.workspace.runs)
    plan.gpus_for([run])
    with FileLock(workspace.results / "data.lock"):  # many of these may start at once
        for name in downloads_of(run.spec):
            fetch_dataset(workspace, name)
        write_labels(workspace, run.spec)
        if run.engine == "fused":
            compile_engine(workspace)
    train_network(workspace, run.spec, run.engine, plan.device_for(run), record)
    print(record)


def main() -> None:
    app = shared.new_app()
    app.command()(train)
    shared.run_app(app, "python -m robust_sgd.train", sys.argv[1:])
