"""Damage the records of the project that runs this script, and print what their checks find.

One process does it all, since starting one takes ten times as long as the checks.
"""

import json
import sys
from pathlib import Path

from projects import Project

from robust_sgd.audit.checks import check_all_records
from robust_sgd.audit.findings import Audit
from robust_sgd.common.files import HOME, Workspace
from robust_sgd.workflow.plan import Options, Plan

PUBLISHED = "results/published/table2.jsonl"
SGD_RUN = "mnist-directed-eps0.2-sgd-seed0-train_size200-epochs2"


def change_lines(project, change):
    project.write(PUBLISHED, "".join(change(project.read(PUBLISHED).splitlines(keepends=True))))


def change_record(project, change):
    first, *others = project.read(PUBLISHED).splitlines(keepends=True)
    change(record := json.loads(first))
    project.write(PUBLISHED, "".join([json.dumps(record) + "\n", *others]))


def forge(record):
    """Consistently, so that the record gives nothing away."""
    record["metrics"].update(test_accuracy=99.0, class_accuracy=[99.0] * 10)


def with_cleaner_labels(record):
    record["metrics"]["clean_share"], record["metrics"]["curves"]["clean_share"] = 0.99, [0.99] * 2


def copy_a_seed(project):
    project.edit("config/networks.yaml", "seeds: 1", "unfinished: true, seeds: 2")
    change_lines(project, lambda lines: [*lines, lines[0].replace('"seed":0', '"seed":1')])


def change_number(project, file):
    mean = float(project.table("table2")[0]["mean"])
    project.edit(file, str(mean), f"{mean + 1:.1f}")


def setting(*keys, value):
    def change(record):
        for key in keys[:-1]:
            record = record[key]
        record[keys[-1]] = value

    return lambda project: change_record(project, change)


IN_A_RUN = {
    "accuracy": setting("metrics", "test_accuracy", value=99),
    "data hash": setting("provenance", "data_hash", value="0"),
    "no commit": setting("provenance", "dirty", value=True),
    "null commit": setting("provenance", "commit", value=None),
    "unknown commit": setting("provenance", "commit", value="f" * 40),
    "noise rate": setting("metrics", "noise_rate", value=0.9),
    "status": setting("status", value="diverged"),
    "engine": setting("provenance", "engine", value="torch"),
    "epochs": lambda p: change_record(
        p, lambda r: [c.append(c[0]) for c in r["metrics"]["curves"].values()]
    ),
    "curve": setting("metrics", "curves", "test_accuracy", value=[99.0, 99.0]),
    "another method": lambda p: change_record(p, with_cleaner_labels),
    "classes": lambda p: change_record(p, lambda r: r["metrics"]["class_accuracy"].append(50)),
    "setting": lambda p: p.edit("config/networks.yaml", "epochs: 2", "epochs: 5"),
}
DAMAGE = {name: (plant, PUBLISHED, SGD_RUN) for name, plant in IN_A_RUN.items()} | {
    "repeated": (lambda p: change_lines(p, lambda lines: lines + lines[:1]), PUBLISHED, "line 3"),
    "cut": (lambda p: change_lines(p, lambda lines: [lines[0], "{"]), PUBLISHED, "line 2"),
    "deleted": (lambda p: change_lines(p, lambda lines: lines[1:]), PUBLISHED, SGD_RUN),
    "all deleted": (lambda p: (p.root / PUBLISHED).unlink(), PUBLISHED, SGD_RUN),
    "copied": (copy_a_seed, PUBLISHED, SGD_RUN.replace("seed0", "seed1")),
    "stray": (lambda p: p.write("results/published/extra.jsonl", "{}"), "extra.jsonl", "line 1"),
}


def problems_after(project, plant):
    folders = ("config/*", "results/published/*")
    before = project.snapshot(*folders)
    plant(project)
    audit = Audit(Workspace(HOME), lambda *words: " ".join(["robust-sgd", *words]))
    check_all_records(audit, Plan(audit.workspace, Options(), strict=False))
    for file in {*project.root.glob(folders[1])} - before.keys():
        file.unlink()
    for file, (_, content) in before.items():
        file.write_bytes(content)
    return audit.faults


if __name__ == "__main__":
    project = Project(HOME, Path())
    plants = {name: plant for name, (plant, _, _) in DAMAGE.items()}
    plants["nothing"] = lambda project: None
    names = sys.argv[1:] or plants
    print(json.dumps({name: problems_after(project, plants[name]) for name in names}))
