"""Say in which state the results and their records are, and what is left to do."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse
from pathlib import Path

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.common.messages import counted, print_columns
from robust_sgd.study.runs import Run, TrialSet
from robust_sgd.workflow.plan import Plan, Target
from robust_sgd.workflow.progress import share_under_way
from robust_sgd.workflow.resources import START_SECONDS, job_seconds

MOST_ROWS = 12
"""The most results that the summary lists one by one, so that it fits on a screen."""


def runs_behind(targets: Sequence[Target], evidence: Evidence) -> list[Run]:
    return [run for run in evidence.runs if any(each.rests_on(run) for each in targets)]


def local_state(plan: Plan, job: Run | TrialSet, new: Collection[Path]) -> str:
    """Say whether a job's record was computed now or is under way, or else return ""."""
    record = job.path_in(plan.workspace.runs) if isinstance(job, Run) else job.path
    is_running = job.source != "local" and share_under_way(plan.workspace, record) is not None
    return "computed now" if record in new else "under way" if is_running else ""


def state(plan: Plan, *targets: Target, new: Collection[Path] = ()) -> str:
    """Count the targets' records by their state, as in `138 published, 2 local, 5 stale`."""
    counts: Counter[str] = Counter()
    names = dict.fromkeys(name for target in targets for name in target.experiments)
    for evidence in (plan.evidence[name] for name in names):
        costly = evidence.experiment.costly
        absent = "not run" if costly else "not computed"
        has_logs = (plan.workspace.logs / "runs" / evidence.name).exists()
        for job in evidence.trial_sets or runs_behind(targets, evidence):
            stored = "outdated" if isinstance(job, Run) and job.is_outdated else job.source
            counts[(has_logs and local_state(plan, job, new)) or stored or absent] += 1
        if costly:
            counts["stale"] += len(evidence.stale_records)
    listed = [f"{count} {words}" for words, count in counts.items() if count]
    return ", ".join(listed) or "none needed"


def advice(plan: Plan) -> list[str]:
    lines = []
    for name in dict.fromkeys(name for each in plan.wanted for name in each.experiments):
        evidence = plan.evidence[name]
        showing = [each for each in plan.wanted if name in each.experiments]
        runs = runs_behind(showing, evidence)
        is_part, runs = len(runs) < len(evidence.runs), list(filterfalse(evidence.leaves_out, runs))
        arguments = [showing[0].name, "--train-missing"] if is_part else evidence.to_compute
        command = plan.command("reproduce", *arguments)
        if evidence.experiment.costly and not all(run.source for run in runs):
            lines.append(f"To train the missing runs of {arguments[0]}: {command}")
        elif any(run.is_outdated for run in runs):
            lines.append(f"To retrain the runs of an earlier definition in {name}: {command}")
        if evidence.experiment.costly and evidence.stale_records:
            folder = plan.workspace.relative(plan.workspace.runs / name)
            lines.append(f"Stale records of other code or settings are kept in {folder}, unused.")
    return lines


def estimate(plan: Plan, cores: int) -> str:
    """Say how long the missing records would take to compute."""
    on_cores = [START_SECONDS + each for each in plan.missing_trials().values()]
    on_gpus: list[float] = []
    if not (records := len(on_cores) + len(plan.due)):
        return "No record would be computed."
    for runs in plan.training_jobs(cores).values():
        device = plan.device_for(runs[0])
        (on_cores if device == "cpu" else on_gpus).append(job_seconds(runs, device))
    times = [f"{duration(sum(on_gpus), 'GPU-')} (a guess for an H100)"] if on_gpus else []
    if on_cores:
        seconds = max(*on_cores, sum(on_cores) / cores)
        times.append(f"{duration(seconds)} on {counted(cores, 'core')}")
    return (
        f"{counted(records, 'record')} would be computed, in roughly {' and '.join(times)}. "
        f"Tables, figures, downloads{', the picks of a search' * bool(plan.due_searches)} and "
        f"embeddings come on top."
    )


def duration(seconds: float, of: str = "") -> str:
    minutes = math.ceil(seconds / 60)
    return counted(minutes, f"{of}minute") if minutes < 120 else f"{minutes / 60:,.0f} {of}hours"


def outcome_of(target: Target, new: set[Path]) -> str:
    outcome = "built" if new & set(target.outputs) else "reused"
    return outcome if all(map(Path.exists, target.outputs)) else "not built"


def print_summary(plan: Plan, new: set[Path]) -> None:
    for summary in plan.catalogue.data_summaries():
        print(f"\n{summary}")
    print(f"\nIn {plan.workspace.root}:")
    if len(plan.wanted) <= MOST_ROWS:
        rows = []
        for target in plan.needed if plan.options.experiments else plan.wanted:
            shown = " ".join(str(plan.workspace.relative(file)) for file in target.shown)
            rows.append((target.name, outcome_of(target, new), state(plan, target, new=new), shown))
        print_columns(("NAME", "STATE", "RECORDS", "FILE"), rows)
    else:
        outcomes = Counter(outcome_of(target, new) for target in plan.wanted)
        print(f"Results: {', '.join(f'{count} {words}' for words, count in outcomes.items())}.")
        print("Each figure is in figures/, as NAME.png and NAME.pdf.")
        print(f"Records: {state(plan, *plan.wanted, new=new)}. For each: {plan.command('list')}")
    runs = (run for each in plan.wanted for name in each.reads for run in plan.evidence[name].runs)
    if any(run.source == "published" for run in runs):
        print("Published records were read, not recomputed. --retrain trains them from raw data.")
    if plan.options.skip_gpu_runs:
        names = plan.needing_a_gpu(plan.again(skip_gpu_runs=False).due.values())
        print(f"Left out, since there is no usable GPU here: {', '.join(names)}.")
    for line in advice(plan):
        print(line)
    if plan.targets.get("article") in plan.wanted and plan.workspace.article.exists():
        print(f"The article: {plan.workspace.article}")
    if plan.targets["report"] in plan.wanted and plan.catalogue.report.exists():
        print(f"The report: {plan.catalogue.report}")
