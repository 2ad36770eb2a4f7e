"""`robust-sgd audit`."""

import json
import random
import shlex
from dataclasses import asdict
from pathlib import Path

from robust_sgd.commands.rerun import retrain
from robust_sgd.commands.states import print_columns
from robust_sgd.errors import UserError
from robust_sgd.study import layout
from robust_sgd.study.audit import outputs
from robust_sgd.study.audit.records import check_records, restore
from robust_sgd.study.audit.remarks import Audit
from robust_sgd.study.cells import cells_of
from robust_sgd.study.plan import Plan
from robust_sgd.study.records import read_records
from robust_sgd.study.reruns import compare
from robust_sgd.study.store import published_file


def run_audit(plan: Plan, recompute: int, cores: str) -> Audit:
    audit = Audit()
    readable = {name for name, each in plan.evidence.items() if check_records(audit, each)}
    tracked = Path.cwd() == layout.HOME and not plan.config_file
    for result in plan.tables.values():
        mend = shlex.join(["robust-sgd", "reproduce", result.name, *plan.config_arguments])
        if outputs.check_presence(audit, result, mend, tracked):
            if readable >= set(result.reads):
                evidence = [plan.evidence[name] for name in result.reads]
                restorable = tracked and plan.is_costly(result)
                advice = (
                    f"{mend}, after `git status` shows no unwanted edit to the records or config"
                )
                outputs.check_table(audit, result, evidence, advice if restorable else mend)
            if result.figure:
                outputs.check_figure(audit, result, mend)
    if tracked:
        try:
            outputs.check_docs(audit)
        except (OSError, KeyError, ValueError, AttributeError):
            if not audit.problems:  # else a damaged table, which is reported, is the cause
                raise
    if recompute and readable == set(plan.evidence):
        recompute_runs(audit, plan, recompute, cores)
    return audit


def recompute_runs(audit: Audit, plan: Plan, count: int, cores: str) -> None:
    candidates = []
    for name, evidence in plan.evidence.items():
        published = read_records(published_file(name))
        for cell in cells_of(evidence.runs):
            stored = {run: published[run.spec] for run in cell.runs if run.spec in published}
            accuracies = [record.metrics.test_accuracy for record in stored.values()]
            candidates += [
                (*item, accuracies) for item in stored.items() if plan.device_for(item[0]) == "cpu"
            ]
    if count > len(candidates):
        raise UserError(
            f"--recompute is {count}, but only {len(candidates)} published runs train on a CPU."
        )
    chosen = random.sample(candidates, count)
    records = retrain(plan, [run for run, _, _ in chosen], cores)
    for new, (run, old, accuracies) in zip(records, chosen, strict=True):
        outcome, reason = compare([(new, old)], accuracies)
        values = {"new": new.metrics.test_accuracy, "published": old.metrics.test_accuracy}
        audit.recomputed.append(
            {"experiment": run.experiment, "run": run.spec.id, **values, "rerun": outcome}
        )
        if outcome == "different":
            file, name = published_file(run.experiment), run.experiment
            what = "retrained, it gives {new} and not {published}: ".format(**values) + reason
            mend = f"{restore(file)}; or {plan.training_command(name)} && robust-sgd publish {name}"
            audit.report(file, run.spec.id, what, mend)


def print_audit(audit: Audit, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"ok": not audit.problems, **asdict(audit)}, indent=2))
        return
    origins = [
        (
            *(str(each[key]) for key in ("experiment", "records", "engine")),
            str(each["commit"] or "none")[:12] + " with edits" * bool(each["dirty"]),
            "changed since" if each["training_code_changed"] else "unchanged",
        )
        for each in audit.provenance
    ]
    if origins:
        print_columns([("PUBLISHED", "RECORDS", "ENGINE", "COMMIT", "TRAINING CODE"), *origins])
    for each in audit.recomputed:
        print("Recomputed {experiment} {run}: {new} against {published}, {rerun}.".format(**each))
    for note in audit.notes:
        print(note)
    if audit.not_computed:
        print(
            f"Cheap results that are not computed here, which is no failure: "
            f"{', '.join(audit.not_computed)}."
        )
    for problem in audit.problems:
        place = ", ".join(filter(None, [problem.file, problem.where]))
        print(f"PROBLEM {place}: {problem.what}\n  To mend: {problem.mend}")
    checked = ", ".join(f"{count} {kind}" for kind, count in audit.checked.items()) or "nothing"
    print(f"Checked {checked}. Problems: {len(audit.problems) or 'none'}.")
