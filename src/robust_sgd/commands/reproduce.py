"""`robust-sgd reproduce`."""

from collections.abc import Sequence
from pathlib import Path

from robust_sgd.commands.states import advice, print_columns, state
from robust_sgd.commands.workflow import run_workflow
from robust_sgd.study.plan import Plan


def modified(paths: list[Path]) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in paths if path.exists()}


def reproduce(plan: Plan, cores: str, extra: Sequence[str] = ()) -> None:
    targets = plan.targets()
    before = modified(targets)
    run_workflow(plan, cores, extra)
    after = modified(targets)
    new = {path for path in after if after[path] != before.get(path)}

    plan = Plan.from_options(plan.options())
    rows = [("NAME", "STATE", "RECORDS", "FILE")]
    for result in plan.wanted:
        outputs = set(result.outputs)
        built = "not built" if outputs - set(after) else "built" if outputs & new else "reused"
        rows.append(
            (result.name, built, state(plan, result, new), " ".join(map(str, result.shown)))
        )
    print(f"\nIn {Path.cwd()}:")
    print_columns(rows)
    runs = (run for each in plan.wanted for name in each.reads for run in plan.evidence[name].runs)
    if any(run.source == "published" for run in runs):
        print("Published records were read, not recomputed. --retrain trains them from raw data.")
    for line in advice(plan):
        print(line)
