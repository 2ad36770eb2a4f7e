"""Build results, or publish their records, and say what happened."""

import os
import re
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from robust_sgd.common.files import write_atomically
from robust_sgd.common.messages import UserError, counted
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.topics import CLAIMS_RESULT
from robust_sgd.study.runs import publish_records
from robust_sgd.study.versions import EDITED
from robust_sgd.workflow.devices import gpus_of, why_unusable
from robust_sgd.workflow.manifest import Manifest
from robust_sgd.workflow.plan import Plan
from robust_sgd.workflow.progress import lock_folder
from robust_sgd.workflow.running import run_workflow
from robust_sgd.workflow.summary import advice, estimate, print_summary

DRY_RUN = re.compile(r"-n|--dry-?run")


def modified(paths: list[Path]) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in paths if path.exists()}


def build(plan: Plan, cores: int, for_snakemake: Sequence[str] = ()) -> Plan | None:
    """Make what the plan asks for. Return it with the new records, unless this was a dry run."""
    with lock_folder(plan.workspace) as lock:
        pull_times_back(plan)
        files, manifest = [*plan.files(), *plan.due], Manifest(plan)
        before, is_dry = modified(files), any(map(DRY_RUN.fullmatch, for_snakemake))
        if not for_snakemake and manifest.vouches_for_all():
            print_summary(plan, new=set())
            return plan
        try:
            if (searches := plan.due_searches) and not is_dry:
                run_workflow(plan.again(only=searches), cores, for_snakemake, lock=lock)
                files += (plan := plan.again()).due
                manifest = Manifest(plan)
            run_workflow(plan, cores, for_snakemake, manifest.to_remake, lock)
        finally:
            new = {path for path, moment in modified(files).items() if moment != before.get(path)}
            if not for_snakemake:  # which may have computed nothing, as with --touch
                manifest.vouch_for(new.intersection(chain(*manifest.slow_outputs())))
        if is_dry:
            print(estimate(plan, cores), *advice(plan) if not plan.due else (), sep="\n")
            return None
        if (finished := plan.again()).sources != plan.sources:
            raise UserError(EDITED)
        if not for_snakemake:
            Manifest(finished).vouch_for(f for each in finished.needed for f in each.files)
    print_summary(finished, new)
    return finished


def draw_styled(plan: Plan, style: Path | None, bare: bool) -> None:
    """Draw the wanted figures once more, bare or in a user's style, into a folder of their own."""
    from robust_sgd.reporting.figures import figure_files

    drawn = (plan.catalogue.results.get(each.name) for each in plan.wanted)
    for result in (each for each in drawn if each and each.draw):
        images = figure_files(ResultFiles.of(result, plan.workspace), result, style, bare)
        styled = {file.parent / "styled" / file.name: image for file, image in images.items()}
        for file, image in styled.items():
            write_atomically(file, image)
        kind = "Without title and caption:" if bare else "In your style:"
        print(kind, *map(plan.workspace.relative, styled))


def pull_times_back(plan: Plan) -> None:
    """Reset modification times that lie in the future, as after unzipping in another time zone.

    Snakemake would assume a faulty clock, and delete the outputs that it made from such files.
    """
    files = [*plan.files(), *plan.finished_records(), *plan.workspace.markers.glob("*")]
    files += [*plan.workspace.labels.glob("*"), *plan.workspace.downloads.glob("*/SHA256SUMS")]
    now = time.time_ns()
    for file in (file for file, moment in modified(files).items() if moment > now):
        os.utime(file, ns=(now, now))


def without_what_needs_a_missing_gpu(plan: Plan) -> Plan:
    """Leave out the runs that need a GPU if there is none, unless their experiment was named."""
    names = plan.needing_a_gpu(plan.due.values())
    gpus = gpus_of(["cuda"]) if names else ()
    is_named = set(names) & set(map(str.lower, plan.options.only))
    if not names or is_named or (gpus and not why_unusable(gpus)):
        return plan
    print(f"There is no usable GPU here, so it goes on without {', '.join(names)}.")
    return plan.again(skip_gpu_runs=True)


def publish(plan: Plan, cores: int) -> None:
    asked = ", ".join(target.name for target in plan.wanted)
    names = {name for target in plan.wanted for name in target.experiments}
    costly = sorted(name for name in names if plan.catalogue.is_costly([name]))
    if not costly:
        raise UserError(f"{asked} is cheap: it is always computed, and never published.")
    with lock_folder(plan.workspace):
        changed = {name for name in costly if publish_experiment(plan.again(), name)}
    if not changed:
        raise UserError(
            f"{asked} has no current local records to publish. "
            f"To train them: {plan.command('reproduce', costly[0], '--retrain')}\n"
            f"To remake the tables from what is published: {plan.command('reproduce')}"
        )
    affected = {each.name for each in plan.catalogue.results.values() if changed & set(each.reads)}
    build(plan.again(only=sorted(affected - {CLAIMS_RESULT.name})), cores)
    if not plan.options.experiments:
        print(f"To update the claims, the report and the docs too: {plan.command('reproduce')}")


def publish_experiment(plan: Plan, name: str) -> bool:
    runs = plan.evidence[name].runs  # but another experiment publishes what it has lent
    used = [r.stored for r in runs if r.stored and (not r.lender or r.stored.experiment == name)]
    moved = publish_records(plan.catalogue.store, name, used)
    if moved:
        print(f"Moved {counted(len(moved), 'record')} to results/published/{name}.jsonl.")
    if unnamed := sum(record.provenance.dirty is not False for record in moved):
        print(f"Warning: {unnamed} of them come from code that no commit holds.")
    return bool(moved)
