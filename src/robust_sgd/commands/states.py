"""Say in words what a result rests on."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from robust_sgd.study.catalogue import Result
from robust_sgd.study.pages import Page
from robust_sgd.study.plan import Plan
from robust_sgd.study.store import stale_records


def state(plan: Plan, result: Result | Page, new: Collection[Path] = ()) -> str:
    """For example `138 published, 2 local, 5 stale`."""
    counts: Counter[str] = Counter()
    for name in result.experiments:
        evidence, costly = plan.evidence[name], plan.experiments[name].costly
        absent = "not run" if costly else "not computed"
        counts.update(
            "computed now" if run.path in new else run.source or absent for run in evidence.parts
        )
        if costly:
            counts["stale"] += len(stale_records(name, evidence.runs))
    return (
        ", ".join(f"{count} {words}" for words, count in counts.items() if count) or "none needed"
    )


def advice(plan: Plan) -> list[str]:
    lines = []
    for name in dict.fromkeys(name for each in plan.wanted for name in each.experiments):
        if plan.experiments[name].costly:
            if any(run.record is None for run in plan.evidence[name].runs):
                lines.append(f"To train the missing runs of {name}: {plan.training_command(name)}")
            if stale := stale_records(name, plan.evidence[name].runs):
                lines.append(
                    f"Stale records of other code or settings are kept in {stale[0].parents[1]}, "
                    f"and not used."
                )
    return lines


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """Plain and unwrapped, so that paths can be copied and lines searched."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def list_results(plan: Plan) -> None:
    rows = [
        (name, "costly" if plan.is_costly(result) else "cheap", state(plan, result), result.title)
        for name, result in plan.results.items()
    ]
    print_columns([("NAME", "COST", "RECORDS", "TITLE"), *rows])
    for line in advice(plan):
        print(line)
