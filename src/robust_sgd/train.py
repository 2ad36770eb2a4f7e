"""Train one run without Snakemake, for example from your own cluster script:

    python -m robust_sgd.train table4 --eps 0.2 --column 0.5 --seed 0

The record goes where the workflow would put it. Repeating the command resumes a killed run.
"""

from typing import Annotated

import typer
from filelock import FileLock

from robust_sgd import cli
from robust_sgd.jobs import data
from robust_sgd.jobs.training import compile_engine, train_network
from robust_sgd.study import layout
from robust_sgd.study.dependencies import training_digest
from robust_sgd.study.lookup import find_cell, runs_of_seed
from robust_sgd.study.store import labels_file

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command(help=__doc__)
def train(
    table: str,
    eps: cli.Eps,
    column: cli.Column,
    seed: Annotated[int, typer.Option(metavar="S")],
    device: cli.Device = None,
    directory: cli.Directory = None,
    config_file: cli.ConfigFile = None,
) -> None:
    plan = cli.open_plan(directory, config_file, [table], device=device)
    [run] = runs_of_seed(find_cell(plan, eps, column, None), seed)
    if run.source != "local":
        spec, engine, labels = run.spec, run.grid.engine, labels_file(run.spec.corruption)
        plan.gpus_for([run])
        with FileLock(layout.LOCK.with_name("data.lock")):  # many of these may start at once
            data.get_dataset(spec.dataset)
            data.corrupt_labels(spec.corruption, labels)
            if engine == "fused":
                compile_engine()
        train_network(spec, engine, plan.device_for(run), training_digest(engine), labels, run.path)
    print(run.path.resolve())


if __name__ == "__main__":
    cli.run_app(app, "python -m robust_sgd.train")
