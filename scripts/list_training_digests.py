"""List today's training code in data/training-digests.yaml, if it trains as an earlier commit did.

Both versions train the reference runs on this machine, and every metric must come out equal.
The earlier code's records and checkpoints then stay current. It needs MNIST and CIFAR-10.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from robust_sgd.analysis.agreement import repeats
from robust_sgd.common.documents import read_document
from robust_sgd.common.files import HOME, write_atomically
from robust_sgd.study.config import read_experiments
from robust_sgd.study.records import Record, read_record
from robust_sgd.study.versions import DIGESTS_FILE, PARTS, Listed, part_digest, parts_of

REFERENCE_RUNS = "scripts/reference-runs.yaml"
HEADING = """\
# For each engine and each method's class, the digests of the code that was shown to train alike.
# Only scripts/list_training_digests.py writes this file.
"""
Records = dict[tuple[str, str], Record]
"""By engine and run id."""


def git(*arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", str(HOME), *arguments])


def train(code: Path, runs: Path, folder: Path) -> Records:
    command = [
        sys.executable,
        "-m",
        "robust_sgd",
        "reproduce",
        *read_experiments(runs),
        "--retrain",
    ]
    command += ["--config-file", str(runs), "--directory", str(folder), "--", "--quiet", "all"]
    environment = os.environ | {"PYTHONPATH": str(code / "src")}
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    records = map(read_record, folder.glob("results/runs/*/*/*.json"))
    return {(each.provenance.engine, each.spec.id): each for each in records}


def train_with_both(commit: str, runs: Path | None, folder: Path) -> tuple[Records, Records]:
    (code := folder / "code").mkdir()
    subprocess.run(["tar", "-xC", str(code)], input=git("archive", commit), check=True)
    # That commit's own reference runs, since it may not know all of today's.
    runs = runs.resolve() if runs else code / REFERENCE_RUNS
    return train(code, runs, folder / "then"), train(HOME, runs, folder / "now")


def extended(listed: Listed, compared: list[Record], changed: list[str]) -> Listed:
    """A part keeps the digests that train as today's code, or as the code of the compared runs."""
    alike = {part: [part_digest(part)] for part in PARTS}
    for record in compared:
        parts = parts_of(record.spec, record.provenance.engine)
        for part, digest in zip(parts, cycle(record.provenance.source_digest.split("-"))):
            alike[part].insert(0, digest)
    for part, digests in alike.items():
        earlier = listed.get(part, [])
        if part not in changed and set(earlier) & set(digests):
            digests[:0] = earlier
    return {part: list(dict.fromkeys(digests)) for part, digests in alike.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="COMMIT", help="by default, the last to list a digest")
    parser.add_argument("--runs", type=Path, metavar="FILE", help="other reference runs")
    parser.add_argument(
        "--changed",
        action="append",
        default=[],
        choices=PARTS,
        help="this engine's or method's results were meant to change: its records go stale",
    )
    options = parser.parse_args()
    commit = options.against or git("log", "-1", "--format=%h", str(DIGESTS_FILE)).decode().strip()
    with TemporaryDirectory() as folder:
        then, now = train_with_both(commit, options.runs, Path(folder))
    compared = {
        key: record
        for key, record in then.items()
        if not set(parts_of(record.spec, record.provenance.engine)) & set(options.changed)
    }
    differences = [
        f"{run} on the {engine} engine differs"
        for (engine, run), record in compared.items()
        if (engine, run) not in now or not repeats(now[engine, run], record)
    ]
    if differences:
        sys.exit(
            "\n".join([*differences, "Nothing was listed. If that was meant, pass --changed."])
        )
    listed = extended(read_document(Listed, DIGESTS_FILE), list(compared.values()), options.changed)
    lines = (f"{part}: {json.dumps(digests)}\n" for part, digests in listed.items())
    write_atomically(DIGESTS_FILE, HEADING + "".join(lines))
    print(f"{len(compared)} runs are equal to those of {commit}. Commit the list with the code.")


if __name__ == "__main__":
    main()
