"""The runs behind a number, laid out once for both the report and `robust-sgd show`."""

import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from robust_sgd.analysis.evidence import Cell
from robust_sgd.analysis.frames import PROVENANCE, Options, as_dicts, options_of
from robust_sgd.common.messages import counted
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.templates import age, interval, plain_number
from robust_sgd.reporting.topics import Facts, measure_words, rounded
from robust_sgd.training.datasets import score_name

Row = dict[str, Any]
IN_A_CELLS_VIEW = 11
"""How many measures at the top of `measures.yaml` a cell's view lists, if its runs have them."""
ORIGIN = ["Status", "Record", "Commit", "Engine", "Processor", "Processor seconds"]


class RunsView(NamedTuple):
    heading: str
    header: list[str]
    rows: list[list[str]]
    commands: list[str]
    """The commands that compute these values again."""


def command(catalogue: Catalogue, *words: str) -> str:
    return shlex.join(["robust-sgd", *words, *catalogue.config_arguments])


def sentence(claim: Facts, case: Facts) -> str:
    """Say what a case measured, and what that means for its claim."""
    effect = f"The effect is {claim['effect']}. Here it is {plain_number(case['effect'])}"
    spread = f", with a 95% interval of {interval(case, 2)}" if interval(case) else ""
    seeds = f"On {counted(case['seeds'], 'seed')}, this" if case["seeds"] else "This"
    outcome = "undecided" if case["outcome"] == "undecided" else f"{case['outcome']} the claim"
    return " ".join([f"{effect}{spread}. {seeds} case is {outcome}.", *claim["scales"]])


def capitalised(measure: str) -> str:
    return (words := measure_words()[measure])[0].upper() + words[1:]


def origin_of(run: Row | None) -> list[str]:
    if not run or not run["source"]:
        return ["not run", *[""] * (len(ORIGIN) - 1)]
    edits = " with edits" if run["dirty"] else ""
    commit = run["commit"][:10] + edits if pd.notna(run["commit"]) else ""
    taken = run["cpu_seconds"] if pd.notna(run["cpu_seconds"]) else f"{run['seconds']} by the clock"
    return [run["status"], run["source"], commit, run["engine"], run["processor"], str(taken)]


def cell_view(cell: Cell, rerun: str = "") -> RunsView:
    """List a cell's runs with the measure that its table shows, and then with their others."""
    usual = list(measure_words())[:IN_A_CELLS_VIEW]
    runs = as_dicts(cell.rows, [*usual, *PROVENANCE, "seed", "source", "status", "class_accuracy"])
    others = (name for name in usual if any(pd.notna(run[name]) for run in runs))
    measures = list(dict.fromkeys([cell.measure, *others]))
    finished, rows = {run["seed"]: run for run in runs}, []
    for seed in (run.spec.seed for run in cell.runs):
        run = finished.get(seed, {})
        values = {name: plain_number(rounded(run[name]), "") if run else "" for name in measures}
        if run and cell.class_names:
            worst = cell.class_names[run["class_accuracy"].index(run["worst_class"])]
            values["worst_class"] += f" ({worst})"
        rows.append([str(seed), *values.values(), *origin_of(run)])
    score = score_name(cell.spec.dataset, cell.spec.noise)
    header = [capitalised(name).replace("Test accuracy", score) for name in measures]
    return RunsView("", ["Seed", *header, *ORIGIN], rows, [rerun])


class GroupViews:
    """A function from the groups of values in `facts.json` to their views."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.runs_of = catalogue, cache(self.runs_by_cell)

    def runs_by_cell(self, experiment: str) -> dict[Options, dict[int, Row]]:
        evidence, found = self.catalogue.evidence[experiment], dict[Options, dict[int, Row]]()
        for run in evidence.frame.to_dict("records") if evidence.runs else ():
            found.setdefault(options_of(run), {})[run["seed"]] = run
        return found

    def __call__(self, group: Facts) -> RunsView:
        cells, has_seeds = list(map(tuple, group["cells"])), group["by"] == "seed"
        places = group.get("cell_of_each", [0] * len(group["values"]))
        has_records, rows = has_seeds and "--where" not in cells[0], []
        seeds_of: dict[Options, list[int]] = {cell: [] for cell in cells}
        for key, place, value in zip(group["seeds"], places, group["values"], strict=True):
            seeds_of[cell := cells[place]] += [key] * has_records
            row = [f"{key:g}" if not has_seeds else str(key), plain_number(value)]
            row += [shlex.join(cell)] if cells[1:] else []
            if has_records:
                row += origin_of(self.runs_of(cell[0]).get(cell, {}).get(key))
            rows.append(row)
        header = ["Seed" if has_seeds else "Step size", capitalised(group["measure"])]
        header += ["Cell"] * bool(cells[1:]) + ORIGIN * has_records
        heading = f"{group['label']}{age([group])}: {measure_words()[group['measure']]}"
        if group["mean"] is not None and has_seeds:
            heading += f", with a mean of {plain_number(group['mean'])}"
        commands = [line for each in seeds_of.items() for line in self.reruns(*each)]
        return RunsView(heading, header, rows, commands)

    def reruns(self, cell: Options, seeds: Sequence[int]) -> Iterator[str]:
        """Yield the commands that rerun just these seeds of a cell, or all if none is given."""
        every = list(self.runs_of(cell[0]).get(cell, ()))
        choices = [["--seed", str(seed)] for seed in seeds]
        if not seeds or seeds == every:
            choices = [[]]
        elif seeds[1:] and seeds == every[: len(seeds)]:
            choices = [["--seeds", str(len(seeds))]]
        return (command(self.catalogue, "cell", *cell, *choice) for choice in choices)
