"""Train one run, and write its record, its per-sample CSV file and, if asked, its weights."""

import csv
import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from robust_sgd.common.digests import files_digest, text_digest
from robust_sgd.common.files import Workspace, as_text, write_atomically
from robust_sgd.inputs.reads import are_unchanged, noting_reads
from robust_sgd.study.records import Metrics, Record, describe, precision
from robust_sgd.study.versions import TRAINING_CODE, trains_alike
from robust_sgd.training.checkpoints import Checkpoints, Effort, Log, save_tensors
from robust_sgd.training.data import Labelling, data_hash
from robust_sgd.training.datasets import dataset_named
from robust_sgd.training.engines import ENGINES
from robust_sgd.training.methods import SGD
from robust_sgd.training.run import train_run
from robust_sgd.training.spec import Spec

DECIDE_THE_LABELS = {"dataset", "encoder", "noise", "eps", "seed", "train_size", "imbalance"}


def drawing_of(spec: Spec) -> Spec:
    """The spec of the plain SGD run that gets the same samples and noisy labels as `spec`."""
    return Spec(**spec.model_dump(include=DECIDE_THE_LABELS), column=SGD)


def labels_file(workspace: Workspace, spec: Spec) -> Path:
    """Return the path of the CSV file of a run's labels. The file name includes a hash of the data
    and of the labelling code, so changing either gives a new path."""
    name = drawing_of(spec).id.replace(f"-{SGD}-seed", "-seed")
    digest = text_digest(data_hash(spec), files_digest(*TRAINING_CODE, "inputs"))
    return workspace.labels / f"{name}-{digest[:8]}.csv"


def samples_csv(spec: Spec, labelling: Labelling, findings: Mapping[str, Any]) -> str:
    """Return CSV text with a line per sample: `row`, `label`, `true_label` and the `findings`.

    `findings` maps column names to per-sample arrays. Those columns are empty for the validation
    samples, which come first. `true_label` is empty if the true labels are unknown.
    """
    names, (rows, given, true) = dataset_named(spec.dataset).class_names, labelling

    def named(labels: Any) -> list[Any]:
        return [as_text(names[each]) if names else each for each in labels.tolist()]

    columns = {
        "row": rows.tolist(),
        "label": named(given),
        "true_label": [""] * len(rows) if true is None else named(true),
    }
    for name, values in findings.items():
        columns[name] = [""] * (len(rows) - len(values)) + list(map(cell_text, values.tolist()))
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def cell_text(value: float | bool) -> str:
    if isinstance(value, bool):
        return str(value)
    return "" if np.isnan(value) else f"{value:.7g}"


def train_to_record(
    spec: Spec, downloads: Path, engine: str, device: str, output: Path, log: Log
) -> None:
    """Train a run and write its record to `output`, in a folder named by the training-code hash."""
    kind = ENGINES[engine]
    provenance = describe(engine, kind.libraries, device, output.parent.name, data_hash(spec))
    effort = Effort(provenance.processor)
    with noting_reads(spec.own_code) as files_read:
        checks = partial(trains_alike, spec), effort, partial(are_unchanged, own_code=spec.own_code)
        checkpoints = Checkpoints(output.with_suffix(".pt"), *checks, files_read)
        saving = checkpoints if kind.checkpoints else None
        outcome = train_run(spec, downloads, engine, device, saving, log)
    more = effort.for_provenance() | precision(device)
    more |= {"files_read": files_read} if files_read else {}
    record = Record(
        format=1,
        spec=spec,
        status=outcome.status,
        metrics=Metrics(**outcome.metrics),
        provenance=provenance.model_copy(update=more),
    )
    samples = samples_csv(spec, outcome.labelling, outcome.findings)
    write_atomically(output.with_suffix(".samples.csv"), samples)
    if spec.save_weights:
        save_tensors(output.with_suffix(".weights.pt"), outcome.weights)
    write_atomically(output, record.line())  # last, since it says that the run is finished
    checkpoints.delete()
