"""Time the workflow of two commits in turn, each from a fresh clone with nothing compiled.

    python benchmarks/workflow.py HEAD~ HEAD

Both use this environment's packages, so it needs the older commit's too. Then it times the
everyday commands in each clone, in turns, and with ROBUST_SGD_DATA set also one MNIST `cell`.
With --study and Palmer's penguins as a CSV file, it times a study of 24 short runs instead.
"""

import argparse
import ctypes
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).parents[1]
CELL = ("cell", "table2", "--eps", "0.2", "--column", "0.6", "--seed", "0")
EVERYDAY = ["reproduce", "list", "show table2 --eps 0.3 --column 0.7", "audit"]
STUDY = {"target": "species", "noise": "random", "eps": [0.2, 0.4], "epochs": 20, "seeds": 3}
STUDY["columns"] = ["sgd", 0.7, "gce", "auto"]
ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER


def clone(commit, folder):
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", CHECKOUT, folder], check=True)
    name = subprocess.check_output(["git", "-C", CHECKOUT, "rev-parse", commit], text=True).strip()
    subprocess.run(["git", "-C", folder, "checkout", "--quiet", name], check=True)
    return folder


def run(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each job compiles its modules again
    command = [sys.executable, "-m", "robust_sgd", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return done.stdout


def processor_seconds():
    """Of all descendants, those that outlive their parent too."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(folder, *arguments):
    """The processor's seconds and the clock's."""
    processor, clock = processor_seconds(), time.perf_counter()
    run(folder, *arguments)
    return processor_seconds() - processor, time.perf_counter() - clock


def beyond_training(folder):
    """The clock's seconds of one `cell` that are not in its run's record."""
    run(folder, *CELL)  # this fetches the data
    _, seconds = timed(folder, *CELL)
    [record] = folder.glob("results/reruns/table2/*/*.json")
    return seconds - json.loads(record.read_bytes())["provenance"]["seconds"]


def time_in_turns(folders, command, rounds=5):
    clocks = [[timed(folder, *command.split())[1] for folder in folders] for _ in range(rounds)]
    first, second = map(statistics.median, zip(*clocks, strict=True))
    print(f"{command}: {first:.2f} s, then {second:.2f} s: {second / first:.2f} of it", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs=2, metavar="COMMIT")
    parser.add_argument("--study", type=Path, metavar="penguins.csv")
    commits, table = vars(parser.parse_args()).values()
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)
    with TemporaryDirectory() as name:
        folders = [clone(commit, Path(name, str(i))) for i, commit in enumerate(commits)]
        for commit, folder in zip(commits, folders, strict=True):
            options = []
            if table:
                study = {"penguins": STUDY | {"dataset": str(table.resolve())}}
                (folder / "study.yaml").write_text(json.dumps(study))
                run(folder, "list", *(options := ["--config-file", "study.yaml"]))  # compiles
            processor, clock = timed(folder, "reproduce", *options)
            print(f"{commit}: {clock:.0f} s by the clock, {processor:.0f} processor seconds")
            if "ROBUST_SGD_DATA" in os.environ and not table:
                print(f"  one cell, {beyond_training(folder):.1f} s beyond training", flush=True)
        for command in () if table else EVERYDAY:
            time_in_turns(folders, command)


if __name__ == "__main__":
    main()
