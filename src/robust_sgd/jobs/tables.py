"""The job that makes a table."""

from pkgutil import resolve_name

from robust_sgd.files import write_atomically
from robust_sgd.study.catalogue import Result
from robust_sgd.study.experiments import NetworkExperiment
from robust_sgd.study.store import Evidence, find_runs
from robust_sgd.study.tables.typesetting import latex, markdown


def make_table(
    result: Result, experiments: dict[str, NetworkExperiment], commands: dict[str, str]
) -> None:
    evidence = [
        Evidence(name, experiments[name], find_runs(name, experiments[name]), commands[name])
        for name in result.experiments
    ]
    table = resolve_name(f"robust_sgd.study.tables.{result.table}")(*evidence)
    write_atomically(result.csv, table.csv())
    if not result.figure:
        write_atomically(result.csv.with_suffix(".md"), markdown(result.title, table.sheet))
        write_atomically(result.csv.with_suffix(".tex"), latex(result.title, table.sheet))
