"""Edits that change a shown result are found, and edits that change none raise no problem."""

import json
import re
import shlex
import shutil
from pathlib import Path

import damage
import pytest
from damage import DAMAGE, PUBLISHED, SGD_RUN, change_lines, change_number, change_record, forge
from PIL import Image

from robust_sgd.audit.checks import PERCENTAGE
from robust_sgd.audit.comparing import (
    images_look_the_same,
    means_are_within_seed_noise,
    numbers_are_close,
    reports_show_the_same,
)
from robust_sgd.common.digests import PACKAGE, files_of
from robust_sgd.study.versions import TRAINING_CODE

SRC = "src/robust_sgd"
CONVEX = "steps: {problem: regression, eps: 0.2, stepsizes: 0.01, steps: 100, seeds: 3}\n"
EVERYTHING = ("README.md", "figures/*", "results/**/*", "data/**/*")


def files_with_problems(project, *options):
    return {each["file"] for each in project.json("audit", *options, status=1)["problems"]}


def append(project, name, text):
    with (project.root / name).open("ab") as file:
        file.write(text.encode())


def test_each_kind_of_damage_to_a_record_is_caught_and_placed(built):
    found = json.loads(built.python(Path(damage.__file__)))
    assert found.pop("nothing") == []
    for name, (_, file, where) in DAMAGE.items():
        assert any(each["file"].endswith(file) and where in each["where"] for each in found[name])
        assert all(
            re.match("robust-sgd |undo the edit|correct it", each["mend"]) for each in found[name]
        )


def test_right_after_make_nothing_is_rebuilt_and_a_name_limits_what_is(built):
    assert "Rebuilding" not in built.cli("audit")
    append(built, "results/tables/digits.csv", "edited")
    assert "Rebuilding" not in built.cli("audit", "table2")
    append(built, f"{SRC}/extensions/rivals.py", "# edited")
    output = built.cli("audit", "table2")
    assert "Rebuilding table2 in" in output
    assert "] tables (table)" in output


def test_each_edited_output_is_placed_and_its_command_mends_it(built):
    tables = [f"results/tables/table2.{kind}" for kind in ("csv", "md", "tex", "tabular.tex")]
    for name in ("results/report.html", *reversed(tables)):
        change_number(built, name)
    built.edit("README.md", "Controls and checks", "Our best results")
    append(built, "results/tables/facts.json", "edited")
    append(built, "figures/digits.pdf", " ")
    Image.new("RGB", (9, 9)).save(built.root / "figures/digits.png")
    (built.root / "results/tables/table1.md").unlink()
    before = built.snapshot(*EVERYTHING)
    problems = built.json("audit", status=1)["problems"]
    assert built.snapshot(*EVERYTHING) == before
    assert {each["file"] for each in problems} == {
        *("README.md", "results/report.html", "results/tables/facts.json", *tables),
        *("figures/digits.pdf", "figures/digits.png", "results/tables/table1.md"),
    }
    assert any("column sgd" in each["where"] for each in problems)
    built.cli("reproduce", *{shlex.split(each["mend"])[2] for each in problems})
    assert built.git("status", "--porcelain") == ""
    assert "Rebuilding" not in built.cli("audit")


CLAIMS = "workflow/templates/claims-replication.yaml"


def plant_harmless_edits(project):
    """One in every package and in every kind of file. Only comments go into the training code."""
    for package in (each for each in PACKAGE.iterdir() if (each / "__init__.py").exists()):
        module = max(each.name for each in package.glob("*.py"))
        trains = package / module in files_of(*TRAINING_CODE)
        append(
            project, f"{SRC}/{package.name}/{module}", "# edited\n" if trains else "UNUSED = 1\n"
        )
    append(project, f"{SRC}/analysis/network_plots.py", "UNUSED = 1\n")  # which the report lists
    for name in ("Snakefile", "workflow/rules/tables.smk", "config/networks.yaml"):
        append(project, name, "# edited\n")
    for name in ("data/paper.yaml", CLAIMS):
        append(project, name, "# edited\n")
    append(project, "workflow/templates/report.html", "{# edited #}")
    append(project, "README.md", "More words.\n")
    append(project, "figures/Thumbs.db", "x")
    change_lines(project, reversed)
    for name in (PUBLISHED, "results/tables/table2.csv", "results/tables/digits.csv", "README.md"):
        windows = b"\xef\xbb\xbf" + project.read(name).replace("\n", "\r\n").encode()
        (project.root / name).write_bytes(windows)


@pytest.mark.parametrize("state", [pytest.param("built", marks=pytest.mark.thorough), "clone"])
def test_edits_that_change_no_result_raise_no_problem(published, request, state):
    project = request.getfixturevalue(state)
    plant_harmless_edits(project)
    found = project.json("audit")
    assert (found["problems"], found["not_computed"]) == ([], [])
    [origin] = found["provenance"]
    assert origin["commit"] == project.git("rev-parse", "HEAD~").strip()
    assert not origin["training_code_changed"]


HARMFUL = [
    (f"{SRC}/analysis/network_plots.py", '"Epoch"', '"Pass"', "figures/digits.png"),
    (f"{SRC}/paper/mnist.py", "printed=printed.", "printed=None and printed.", "table1.csv"),
    (f"{SRC}/reporting/files.py", "tab:", "table:", "table2.tex"),
    ("data/paper.yaml", "[92.54, 95.81", "[92.55, 95.81", "table2.csv"),
    (
        "workflow/templates/claims-replication.yaml",
        "beats SGD on MNIST",
        "loses on MNIST",
        "facts.json",
    ),
    ("workflow/templates/report.html", "<h2>Tables", "<h2>We reach 99.1%", "templates/report.html"),
    ("README.md", "Results", "We get 99.2%", "README.md"),
]
MORE_HARMFUL = [
    (f"{SRC}/analysis/network_tables.py", "(value, 4)", "(value + 1, 4)", "table2.csv"),
    (f"{SRC}/common/files.py", "content.encode()", "content.encode()[1:]", "PROBLEM results"),
    (
        f"{SRC}/study/runs.py",
        "labels[self.column.name]",
        "labels[self.column.name] + '!'",
        "table2.md",
    ),
    (
        f"{SRC}/workflow/jobs/results.py",
        "(path, text)",
        "(path, text.replace('SGD', 'GD'))",
        "table2.md",
    ),
    (
        f"{SRC}/training/assembly.py",
        "[spec.decay_factor **",
        "[2 * spec.decay_factor **",
        PUBLISHED,
    ),
    (f"{SRC}/networks/selection.py", "\ndef ", "\nUNLISTED = 1\ndef ", PUBLISHED),
    ("config/networks.yaml", "digits: {", "digits: {title: New, ", "figures/digits.png"),
    ("config/networks.yaml", "epochs: 3", "epochs: 4", "digits.csv"),
    ("README.md", ": tables", ": tabels", "the rebuild failed"),
]


def test_committed_edits_that_change_a_result_are_found_in_a_fresh_clone(clone):
    for *edit, _ in HARMFUL:
        clone.edit(*edit)
    clone.commit()
    found = " ".join(files_with_problems(clone))
    assert [file for *_, file in HARMFUL if file not in found] == []


@pytest.mark.thorough
@pytest.mark.parametrize("edit", HARMFUL + MORE_HARMFUL, ids=lambda edit: edit[0])
def test_each_harmful_edit_is_found_alone(built, edit):
    built.edit(*edit[:3])
    output = built.python("-m", "robust_sgd", "audit", status=1)
    assert edit[3] in "".join(output.partition("PROBLEM")[1:])


def test_a_forged_or_deleted_record_shows_in_its_table(built):
    change_record(built, forge)
    found = built.json("audit", "table2", status=1)
    assert "results/tables/table2.csv" in {each["file"] for each in found["problems"]}
    assert all(each["mend"].startswith("check the records first") for each in found["problems"])
    assert "Published records differ from the last commit" in found["notes"][-1]
    change_lines(built, lambda lines: lines[1:])
    assert {PUBLISHED, "results/tables/table2.csv"} <= files_with_problems(built, "table2")


def test_an_unlisted_edit_to_the_training_code_is_a_problem_even_in_a_shallow_clone(clone):
    clone.edit(f"{SRC}/training/run.py", "REPLAY_STEP = 20", "REPLAY_STEP = 21")
    (clone.root / ".git/shallow").write_text(clone.git("rev-parse", "HEAD"))
    output = clone.cli("audit", "table2", status=1)
    assert "changed since" in output
    assert f"PROBLEM {PUBLISHED}, fused: its records are not of today's training code" in output
    assert "it cannot tell whether those commits exist" in output


def test_a_missing_run_is_a_problem_unless_it_is_the_last_of_an_unfinished_experiment(built):
    def problems():
        found = json.loads(built.python(Path(damage.__file__), "nothing"))
        return [each["where"] for each in found["nothing"]]

    built.edit("config/networks.yaml", "seeds: 1", "seeds: [0, 7]")
    assert problems() == [SGD_RUN.replace("seed0", "seed7")]
    built.edit("config/networks.yaml", "seeds: [0, 7]", "unfinished: true, seeds: [0, 7]")
    assert problems() == []
    built.edit("config/networks.yaml", "[0, 7]", "[7, 0]")
    assert problems() == [SGD_RUN.replace("seed0", "seed7")]


@pytest.mark.thorough
def test_rounding_excuses_a_cheap_table_only_without_its_records_and_only_as_a_whole(built):
    """The table is committed as another processor made it."""
    built.edit("config/networks.yaml", ", evaluate_every_epoch: true", "")
    built.cli("reproduce", "digits")
    [record, _] = (each for each in built.record_files("digits") if "every" not in each.name)
    here, content = record.read_text(), json.loads(record.read_text())
    content["metrics"]["test_accuracy"] += 1
    content["metrics"]["class_accuracy"][0] += 10
    record.write_text(json.dumps(content))
    built.cli("reproduce", "digits")
    record.write_text(here)
    assert "results/tables/digits.csv" in files_with_problems(built, "digits")

    shutil.rmtree(built.root / "results/runs/digits")
    assert "rounding explains differences in digits" in built.json("audit", "digits")["notes"][-1]
    built.edit(
        "results/tables/digits.md", f"{float(built.table('digits')[0]['mean']):.2f}", "99.00"
    )
    assert "results/tables/digits.md" in files_with_problems(built, "digits")


def test_reproduce_computes_again_a_trial_record_that_it_does_not_know(built, tmp_path):
    built.write("mine.yaml", CONVEX)
    study = "steps", "--config-file", "mine.yaml", "--directory", tmp_path / "study"
    built.cli("reproduce", *study)
    [record] = tmp_path.glob("study/results/runs/steps/*/*.json")
    honest = json.loads(record.read_text())
    record.write_text(json.dumps(honest | {"metrics": honest["metrics"] | {"last": [0.0] * 3}}))
    (tmp_path / "study/results/manifest.json").unlink()
    built.cli("reproduce", *study)
    assert json.loads(record.read_text())["metrics"] == honest["metrics"]


@pytest.mark.parametrize(
    ("text", "is_a_result"),
    [("A 99.9% interval", False), ("at 97.5% confidence", False), ("We reach 99.9% there", True)],
)
def test_a_confidence_level_is_no_typed_result(text, is_a_result):
    assert bool(PERCENTAGE.search(text)) == is_a_result


@pytest.mark.thorough
def test_a_study_is_checked_on_all_seeds_and_for_missing_files(built, tmp_path):
    built.write("mine.yaml", CONVEX)
    study = "--config-file", built.root / "mine.yaml", "--directory", tmp_path / "study"
    built.cli("reproduce", *study)
    (tmp_path / "study/figures/steps.png").unlink()
    with (tmp_path / "study/results/report.html").open("a") as report:
        report.write("We reach 99")
    assert files_with_problems(built, *study) == {"figures/steps.png", "results/report.html"}
    built.edit(f"{SRC}/study/trials.py", "stepsize=size", "stepsize=size * (1 + seed)")
    assert "results/tables/steps.csv" in files_with_problems(built, "steps", *study)


def written(tmp_path, suffix, *texts):
    files = [tmp_path / f"{place}{suffix}" for place in range(2)]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    return files


@pytest.mark.parametrize(
    ("shown", "is_close"),
    [("a,1.234,3e-16", True), ("a,1.24,1e-16", False), ("b,1.235,1e-16", False), ("a,1", False)],
)
def test_rounding_explains_the_last_digit_and_no_more(tmp_path, shown, is_close):
    assert numbers_are_close(*written(tmp_path, ".csv", shown, "a,1.235,1e-16")) == is_close


@pytest.mark.parametrize(
    ("shown", "is_close"), [("sgd,79", True), ("sgd,99.9", False), ("elr,76", False), ("", False)]
)
def test_retraining_explains_a_mean_within_the_range_of_its_seeds(tmp_path, shown, is_close):
    files = written(
        tmp_path, ".csv", f"column,mean\n{shown}", "column,mean,lowest,highest\nsgd,76,74,78"
    )
    assert means_are_within_seed_noise(*files) == is_close


def test_a_claim_on_costly_records_gets_no_slack(tmp_path):
    files = written(tmp_path, ".json", '"a-1": 91.5\n"b": 1.001', '"a-1": 91.5\n"b": 1.002')
    assert numbers_are_close(*files, exact={"a-1"})
    assert not numbers_are_close(*files, exact={"b"})


@pytest.mark.parametrize(
    ("shown", "is_same"), [("a{1}", True), ("b{0}", False), ("a{0}{1}", False)]
)
def test_only_the_reports_own_date_and_code_may_differ(tmp_path, shown, is_same):
    dates = [f"<!-- no result -->{date}<!-- end -->" for date in ("Monday", "Friday")]
    files = written(tmp_path, ".html", shown.format(*dates), f"a{dates[0]}")
    assert reports_show_the_same(*files) == is_same


@pytest.mark.parametrize(("shade", "is_same"), [(101, True), (120, False)])
def test_images_may_differ_by_invisible_shades_only(tmp_path, shade, is_same):
    image = Image.new("L", (9, 9), 100)
    image.save(tmp_path / "a.png")
    image.putpixel((4, 4), shade)
    image.save(tmp_path / "b.png")
    assert images_look_the_same(tmp_path / "a.png", tmp_path / "b.png") == is_same


@pytest.mark.thorough
def test_another_hash_of_the_data_is_a_problem_and_a_missing_folder_is_not_made(clone):
    sources = json.loads(clone.read("data/sources.yaml"))
    sources[1]["files"]["t10k-labels-idx1-ubyte"] = "0" * 64
    clone.write("data/sources.yaml", json.dumps(sources))
    assert "the rebuild failed" in clone.cli("audit", "digits", status=1)
    assert "There is no folder typo" in clone.cli("audit", "--directory", "typo", status=2)
    assert not (clone.root / "typo").exists()


def test_only_recomputing_catches_a_consistent_forgery(built):
    change_record(built, forge)
    built.cli("reproduce")
    assert built.json("audit")["ok"]
    found = built.json("audit", "--recompute", "2", status=1)
    assert [each["where"] for each in found["problems"]] == [SGD_RUN]
    assert sorted(each["rerun"] for each in found["recomputed"]) == ["different", "identical"]
    assert "only 2 published runs" in built.cli("audit", "--recompute", "3", status=2)
