"""Audit the records: that all are there, agree with themselves, and name their commits."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.audit.findings import Audit
from robust_sgd.common.messages import UserError, counted
from robust_sgd.inputs.files import is_own
from robust_sgd.networks.method import Method
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.study.records import Provenance, Record, known_commits, read_trials
from robust_sgd.study.runs import TrialSet
from robust_sgd.study.versions import is_current, unlisted_parts
from robust_sgd.training.data import data_hash
from robust_sgd.training.datasets import dataset_named
from robust_sgd.training.noise import is_simulated, mapping_of, nominal_rate
from robust_sgd.training.spec import Spec
from robust_sgd.workflow.resources import epochs_of

LIST_DIGESTS = "python scripts/list_training_digests.py"
NO_HISTORY = "There is no whole git history here, so it cannot tell whether those commits exist."


def check_records(audit: Audit, evidence: Evidence, experiments: Collection[str]) -> bool:
    """Add the faults in an experiment's records to `audit`, and return whether all are readable.

    `experiments` names all experiments. A record in another one's published file is skipped here.
    """
    remake = audit.command("reproduce", evidence.name, "--retrain")
    try:
        for trial_set in evidence.trial_sets:
            if trial_set.source:
                check_trials(audit, trial_set)
        for run in evidence.runs:
            if run.stored and (run.source == "local" or run.stored.file.stem not in experiments):
                file, retrain = run.stored.file, f"move it away; {remake}"
                mend = retrain if run.source == "local" else audit.undo(file)
                check_record(audit, file, run.stored.record, mend)
    except UserError as error:
        folder = audit.workspace.runs / evidence.name
        audit.report(folder, "", str(error), f"move that file away; {remake}")
        return False
    return check_published(audit, evidence) if evidence.experiment.costly else True


def check_unclaimed_records(audit: Audit, catalogue: Catalogue) -> bool:
    """Report unreadable lines in published files that belong to no configured experiment.

    Return whether there are none. They matter because a run is looked up in every published file.
    """
    faults = len(audit.faults)
    for file in sorted(audit.workspace.published.glob("*.jsonl")):
        if file.stem not in catalogue.experiments:
            for number, fault in catalogue.store.published(file.stem).bad_lines.items():
                audit.report(file, f"line {number}", fault, "correct it, or move the file away")
    return len(audit.faults) == faults


def check_trials(audit: Audit, trial_set: TrialSet) -> None:
    audit.count("records")
    record = read_trials(trial_set.path)
    if record.spec != trial_set.grid.spec():
        raise UserError(f"{trial_set.path} holds other settings than the config's")
    if record.provenance.source_digest != trial_set.path.parent.name:
        raise UserError(f"{trial_set.path} names other code than its path does")
    if {len(column) for column in record.metrics.values()} != {trial_set.grid.size}:
        raise UserError(f"{trial_set.path} does not hold {trial_set.grid.size} whole trials")


def check_published(audit: Audit, evidence: Evidence) -> bool:
    file = evidence.store.published_file(evidence.name)
    records, bad_lines = evidence.store.published(evidence.name)
    for number, fault in bad_lines.items():
        audit.report(file, f"line {number}", fault, audit.undo(file))
    asked, republish = {run.spec for run in evidence.runs}, audit.republish(evidence.name)
    if surplus := [spec.id for spec in records if spec not in asked]:
        what = f"the config asks for no such run. The file has {len(surplus):,} like it in all"
        mend = f"undo the edit to the config, or {audit.undo(file)}; or take those lines out"
        audit.report(file, surplus[0], what, mend)
    for spec, record in (pair for pair in records.items() if pair[0] in asked):
        check_record(audit, file, record, audit.undo(file))
        if audit.workspace.is_checkout and (what := fault_of_commit(record.provenance)):
            audit.report(file, spec.id, what, republish)
    if records and known_commits() is None and NO_HISTORY not in audit.remarks:
        audit.remarks.insert(0, NO_HISTORY)
    check_complete(audit, evidence, file)
    for spec, what in misplaced(evidence):
        audit.report(file, spec.id, what, audit.undo(file))
    # Records of a definition that was changed on purpose are marked in their tables instead.
    outdated = [each for spec, each in records.items() if spec in asked and not is_current(each)]
    made = (unlisted_parts(each.spec, each.provenance.engine) for each in outdated)
    if edited := sorted({part for parts in made for part in parts}):
        what = "its records are not of today's training code, which was edited"
        audit.report(file, ", ".join(edited), what, LIST_DIGESTS)
    trace_commits(audit, evidence.name, records.values())
    return not bad_lines


def misplaced(evidence: Evidence) -> Iterator[tuple[Spec, str]]:
    """Yield the runs whose published record is a copy of another seed's, or of another engine's."""
    seed_of: dict[str, int] = {}
    for run in evidence.runs:
        if run.published and (record := run.published.record).status == "ok":
            if seed_of.setdefault(record.metrics.model_dump_json(), run.spec.seed) != run.spec.seed:
                yield run.spec, "it has the very metrics of another seed"
            if record.provenance.engine != run.engine and not evidence.config_arguments:
                yield run.spec, f"it comes from the {record.provenance.engine} engine"


def check_complete(audit: Audit, evidence: Evidence, file: Path) -> None:
    """Report runs that are missing. An unfinished experiment may lack the last seeds of a cell."""
    name, runs, unfinished = evidence.name, evidence.runs, evidence.experiment.unfinished
    unpublished = [run for run in runs if not run.published]
    if file.exists():
        missing = unpublished
    else:  # the paper's experiments are all published, and a user's study need not be
        missing = [] if evidence.config_arguments else [run for run in runs if not run.stored]
    if unfinished:
        cells = (cell.runs for search in evidence.searches for cell in search)
        gaps = (pair for each in cells for pair in pairwise(each) if pair[1].published)
        missing = [run for run, _ in gaps if not run.published]
    if missing:
        what = f"this run is missing. The file lacks {len(missing):,} that the config asks for"
        train = f"{audit.command('reproduce', name, '--train-missing')} && "
        mend = f"{audit.undo(file)}; or {train}{audit.command('publish', name)}"
        if unfinished:
            what += ", although later seeds are there"
        else:
            mend += "; or, while it is being trained, write `unfinished: true` in its entry"
        audit.report(file, missing[0].spec.id, what, mend)
    elif unpublished or unfinished:
        count = f"{len(runs) - len(unpublished):,} of {counted(len(runs), 'run')}"
        audit.remarks.append(f"{name}{' is unfinished' * unfinished}: {count} published.")


def fault_of_commit(provenance: Provenance) -> str:
    if provenance.dirty is not False or not provenance.commit:
        return "no commit holds the code that computed it"
    commits = known_commits()
    if commits is not None and provenance.commit not in commits:
        return f"the history lacks its commit, {provenance.commit[:12]}"
    return ""


def check_record(audit: Audit, file: Path, record: Record, mend: str) -> None:
    audit.count("records")
    for what in contradictions(record):
        audit.report(file, record.spec.id, what, mend)


def trace_commits(audit: Audit, name: str, records: Iterable[Record]) -> None:
    origins = Counter(
        (made.commit, made.dirty, made.engine, not is_current(record))
        for record, made in ((each, each.provenance) for each in records)
    )
    for (commit, dirty, engine, changed), count in origins.items():
        origin = {"experiment": name, "records": count, "engine": engine, "commit": commit}
        audit.provenance.append(origin | {"dirty": dirty, "training_code_changed": changed})


DEVIATIONS = 6
"""How many standard deviations a run's share of wrong labels may lie from its expected value."""
SHARES = ["noise_rate", "clean_share", "kept_share", "auc", "precision", "recall"]
SHARES += ["margin_auc", "margin_precision", "margin_recall"]


def contradictions(record: Record) -> Iterator[str]:
    spec, metrics = record.spec, record.metrics
    contents = dataset_named(spec.dataset).contents
    if record.provenance.data_hash != data_hash(spec):
        yield f"its data hash is not that of {spec.dataset}"
    sizes, accuracies = contents.test_class_sizes, metrics.class_accuracy
    if len(accuracies) != len(sizes):
        yield f"it has {len(accuracies)} class accuracies, for {len(sizes)} classes"
    by_class = sum(a * n for a, n in zip(accuracies, sizes, strict=False)) / sum(sizes)
    if abs(by_class - metrics.test_accuracy) > 0.0051:  # class accuracies have two decimals
        yield f"its accuracy is {metrics.test_accuracy}, but its classes add up to {by_class:.2f}"
    shares = [each / 100 for each in accuracies] + [getattr(metrics, name) or 0 for name in SHARES]
    if not all(0 <= share <= 1 for share in shares):
        yield "an accuracy or a share is out of its range"
    if spec.knows_true_labels:
        yield from contradictions_about_labels(record)
    if len({len(curve) for curve in metrics.curves.values()}) > 1:
        yield "its curves have different lengths"
    if record.status == "ok" and not spec.own_code and is_current(record):
        yield from contradictions_about_training(record)
    finite = None not in (metrics.test_loss, *metrics.curves.get("kept_loss", []))
    if finite != (record.status == "ok"):
        yield f"its status is {record.status}, which its losses contradict"


def contradictions_about_training(record: Record) -> Iterator[str]:
    spec, metrics = record.spec, record.metrics
    if (epochs := len(metrics.curves.get("kept_loss", []))) != epochs_of(spec):
        yield f"it has {epochs} epochs, and not {epochs_of(spec)}"
    last = metrics.test_accuracy if metrics.last_accuracy is None else metrics.last_accuracy
    if abs(([last, *metrics.curves.get("test_accuracy", [])][-1] or 0) - last) > 1e-3:
        yield f"its curve of test accuracies does not end at {last}"
    if spec.kind is Method and not spec.validation and spec.knows_true_labels:
        left_over = spec.batch_size / spec.train_size  # since a partial batch is dropped
        if abs((metrics.clean_share or 0) + (metrics.noise_rate or 0) - 1) > left_over:
            yield "its clean_share is not that of plain SGD, which steps on every label"


def contradictions_about_labels(record: Record) -> Iterator[str]:
    rate, clean_share = record.metrics.noise_rate, record.metrics.clean_share
    low, high = noise_rates(record)
    if rate is None or not low <= rate <= high:
        yield f"its noise_rate is {rate}, which ε = {record.spec.eps:g} cannot give"
    by_epoch = [share or 0 for share in record.metrics.curves.get("clean_share", [])]
    is_unknown = is_own(record.spec.column) and clean_share is None and not by_epoch
    is_the_mean = by_epoch and abs(fmean(by_epoch) - (clean_share or 0)) <= 1e-4
    if not (is_unknown or is_the_mean):
        yield "its clean_share is not the mean of that curve"


def noise_rates(record: Record) -> tuple[float, float]:
    """The range in which the record's share of wrong labels must lie."""
    spec = record.spec
    dataset = dataset_named(spec.dataset)
    if not is_simulated(spec.noise) or is_own(spec.noise) or dataset.true_labels is not None:
        return 0, 1
    if not spec.eps or spec.kind.told == "the true labels":
        return 0, 0
    is_mapped = mapping_of(spec.noise)
    rate = spec.eps if is_mapped else nominal_rate(spec.noise, spec.eps, dataset.classes)
    slack = DEVIATIONS * (math.sqrt(rate * (1 - rate) / spec.train_size) + 1 / spec.train_size)
    return 0 if is_mapped else rate - slack, rate + slack
