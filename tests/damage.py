"""Plant each kind of damage in the project that runs this script, and print what its audit finds.

One process does it all, since starting one takes ten times as long as an audit.
"""

import json
from dataclasses import asdict
from pathlib import Path

from PIL import Image
from projects import Project

from robust_sgd.audit.checks import run_checks
from robust_sgd.common.workspace import HOME, Workspace
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.paper.printed import printed_tables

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


def change_number(project, file):
    mean = float(project.table("table2")[0]["mean"])
    project.edit(file, str(mean), f"{mean + 1:.1f}")


def swap_figure(project):
    Image.new("RGB", (9, 9)).save(project.root / "figures/digits.png")


DAMAGE = {
    "table value": (
        lambda p: change_number(p, "results/tables/table2.csv"),
        "table2.csv",
        "column sgd",
    ),
    "latex value": (lambda p: change_number(p, "results/tables/table2.tex"), "table2.tex", "line"),
    "readme number": (lambda p: change_number(p, "README.md"), "README.md", "line"),
    "typed number": (
        lambda p: p.edit("README.md", "Results", "We get 99.1%"),
        "README.md",
        "99.1%",
    ),
    "accuracy": (
        lambda p: change_record(p, lambda r: r["metrics"].update(test_accuracy=99)),
        PUBLISHED,
        SGD_RUN,
    ),
    "forged record": (lambda p: change_record(p, forge), "table2.csv", "column sgd"),
    "data hash": (
        lambda p: change_record(p, lambda r: r["provenance"].update(data_hash="0")),
        PUBLISHED,
        SGD_RUN,
    ),
    "no commit": (
        lambda p: change_record(p, lambda r: r["provenance"].update(dirty=True)),
        PUBLISHED,
        SGD_RUN,
    ),
    "deleted record": (
        lambda p: change_lines(p, lambda lines: lines[1:]),
        "table2.csv",
        "column sgd",
    ),
    "repeated record": (
        lambda p: change_lines(p, lambda lines: lines + lines[:1]),
        PUBLISHED,
        "line 3",
    ),
    "truncated record": (
        lambda p: change_lines(p, lambda lines: [lines[0], lines[1][:99]]),
        PUBLISHED,
        "line 2",
    ),
    "setting": (
        lambda p: p.edit("config/networks.yaml", "epochs: 2", "epochs: 5"),
        PUBLISHED,
        SGD_RUN,
    ),
    "missing figure": (lambda p: (p.root / "figures/digits.png").unlink(), "digits.png", ""),
    "swapped figure": (swap_figure, "digits.png", ""),
    "stale figure": (
        lambda p: p.edit("results/tables/digits.csv", "random", "directed"),
        "digits.png",
        "",
    ),
}


def setting(*keys, value):
    def change(record):
        for key in keys[:-1]:
            record = record[key]
        record[keys[-1]] = value

    return lambda project: change_record(project, change)


def appended(name):
    def append(project):
        with next(project.root.glob(name)).open("ab") as file:
            file.write(b" ")

    return append


def config_edit(old, new):
    return lambda project: project.edit("config/networks.yaml", old, new)


DAMAGE |= {
    "cheap setting": (config_edit("epochs: 3", "epochs: 4"), "digits.csv", "digits"),
    "title": (config_edit("digits: {", "digits: {title: New, "), "digits.png", "title"),
    "null commit": (setting("provenance", "commit", value=None), PUBLISHED, SGD_RUN),
    "unknown commit": (setting("provenance", "commit", value="f" * 40), PUBLISHED, SGD_RUN),
    "noise rate": (setting("metrics", "noise_rate", value=0.9), PUBLISHED, SGD_RUN),
    "status": (setting("status", value="diverged"), PUBLISHED, SGD_RUN),
    "eleven classes": (
        lambda p: change_record(p, lambda r: r["metrics"]["class_accuracy"].append(50)),
        PUBLISHED,
        SGD_RUN,
    ),
    "origin": (
        lambda p: p.edit("results/origins/digits.table.json", '.csv": "', '.csv": "0'),
        "digits.csv",
        "",
    ),
    "missing origin": (
        lambda p: (p.root / "results/origins/digits.figure.json").unlink(),
        "digits.figure.json",
        "",
    ),
    "paper's value": (
        lambda p: p.edit("data/paper.yaml", "[92.54, 95.81", "[92.55, 95.81"),
        "table2.csv",
        "sgd",
    ),
    "spaced marker": (
        lambda p: p.edit("README.md", "generated: ", "generated:  "),
        "README.md",
        "",
    ),
    "misspelt marker": (lambda p: p.edit("README.md", ": tables", ": tabels"), "README.md", ""),
    "deleted page": (lambda p: (p.root / "README.md").unlink(), "README.md", "tables"),
    "stray records": (lambda p: p.write("results/published/extra.jsonl", "{}"), "extra.jsonl", ""),
    "stray table": (lambda p: p.write("results/tables/extra.csv", "a"), "extra.csv", ""),
    "stray figure": (lambda p: p.write("figures/extra.png", ""), "extra.png", ""),
    "local record": (appended("results/runs/digits/*/*seed0*.json"), "every_epoch.json", ""),
}
FILES = ["figures/digits.png", "figures/digits.pdf", "results/report.html"]
FILES += [f"results/tables/table2.{kind}" for kind in ("csv", "md", "tex", "tabular.tex")]
DAMAGE |= {name: (appended(name), name, "") for name in FILES}


def leaves(value, keys=()):
    """The keys of each field of a record, with another value for it."""
    if isinstance(value, dict | list) and value:
        for key, each in value.items() if isinstance(value, dict) else [(0, value[0])]:
            yield from leaves(each, (*keys, key))
    elif isinstance(value, bool):
        yield keys, not value
    else:
        yield keys, value + 1 if isinstance(value, int | float) else f"{value}x"


def problems_after(project, plant):
    folders = ("README.md", "config/*", "data/*", "figures/*", "results/**/*")
    before = project.snapshot(*folders)
    plant(project)
    printed_tables.cache_clear()
    problems = run_checks(Catalogue(Workspace(HOME), strict=False)).faults
    for file in project.snapshot(*folders).keys() - before.keys():
        file.unlink()
    for file, (_, content) in before.items():
        file.write_bytes(content)
    return list(map(asdict, problems))


if __name__ == "__main__":
    project = Project(HOME, Path())
    fields = leaves(json.loads(project.read(PUBLISHED).splitlines()[0]))
    plants = {name: plant for name, (plant, _, _) in DAMAGE.items()}
    plants |= {f"field {keys}": setting(*keys, value=value) for keys, value in fields}
    plants["nothing"] = lambda project: None
    print(json.dumps({name: problems_after(project, plant) for name, plant in plants.items()}))
