"""Each kind of damage is planted, and must be caught."""

import json
import re
import shlex
from pathlib import Path

import damage
import pytest
from damage import DAMAGE, PUBLISHED, SGD_RUN, change_number, change_record, forge


def test_each_kind_of_damage_and_each_changed_field_is_caught_and_placed(built):
    found = json.loads(built.python(Path(damage.__file__)))
    assert found.pop("nothing") == []
    assert len(found) > len(DAMAGE) + 35
    missed = {}
    for name, problems in found.items():
        _, file, where = DAMAGE.get(name, (None, PUBLISHED, ""))
        if not any(each["file"].endswith(file) and where in each["where"] for each in problems):
            missed[name] = problems
        assert all(re.match("robust-sgd |git restore |rm ", each["mend"]) for each in problems)
    assert missed == {}


@pytest.mark.thorough
def test_a_cheap_table_from_another_processor_is_no_problem(built):
    """As after `make` there, and then `git checkout .`."""
    [record, _] = built.record_files("digits")
    content = json.loads(record.read_text())
    content["metrics"]["curves"]["train_loss"][0] += 0.01
    record.write_text(json.dumps(content))
    built.cli("reproduce", "digits")
    built.git("checkout", ".")
    assert "digits.csv was computed elsewhere" in built.json("audit")["notes"][-1]


@pytest.mark.thorough
def test_the_named_commands_mend_an_edited_table_and_readme(built):
    change_number(built, "README.md")
    built.edit("results/tables/digits.csv", "random", "directed")
    for command in {each["mend"] for each in built.json("audit", status=1)["problems"]}:
        built.cli(*shlex.split(command)[1:])
    assert built.json("audit")["ok"]
    assert built.git("status", "--porcelain") == ""


def test_a_fresh_clone_passes_even_with_windows_line_ends(clone):
    for name in (PUBLISHED, "results/tables/table2.csv", "results/tables/digits.csv", "README.md"):
        (clone.root / name).write_bytes(
            b"\xef\xbb\xbf" + clone.read(name).replace("\n", "\r\n").encode()
        )
    found = clone.json("audit")
    assert "digits" in found["not_computed"]
    [origin] = found["provenance"]
    assert origin["commit"] == clone.git("rev-parse", "HEAD~").strip()
    assert not origin["training_code_changed"]

    training = "src/robust_sgd/training/run.py"
    clone.edit(training, "import math", "import math  # edited")
    assert "matches today's" in clone.cli("audit")
    clone.edit(training, "REPLAY_STEP = 20", "REPLAY_STEP = 21")
    (clone.root / ".git/shallow").write_text(clone.git("rev-parse", "HEAD"))
    output = clone.cli("audit", status=1)
    assert "changed since" in output
    assert f"PROBLEM {PUBLISHED}, fused: its records are not of today's training code" in output
    assert "it cannot tell whether those commits exist" in output


CONVEX = "steps: {problem: regression, eps: 0.2, stepsizes: 0.01, steps: 100, seeds: 2}\n"
HARMLESS = [
    ("src/robust_sgd/inputs/csv_files.py", "has a header and no rows", "has no rows"),
    ("src/robust_sgd/inputs/csv_files.py", "200 * 10**6", "2 * 10**8"),
    ("src/robust_sgd/analysis/network_plots.py", "CURVE_NAMES = {", "UNUSED = 1\nCURVE_NAMES = {"),
    (
        "src/robust_sgd/analysis/network_tables.py",
        "def curve_table(",
        "UNUSED = 1\ndef curve_table(",
    ),
    ("data/paper.yaml", "\ntable1:", "# A comment.\ntable1:"),
]
HARMFUL = [
    ("src/robust_sgd/analysis/network_plots.py", '"Epoch"', '"Pass"', "figures/digits.png"),
    (
        "src/robust_sgd/analysis/network_tables.py",
        "(value, 4)",
        "(value + 1, 4)",
        "results/tables/table2.csv",
    ),
    ("src/robust_sgd/training/epochs.py", "[initial *", "[2 * initial *", PUBLISHED),
]


def files_with_problems(project, *options):
    return {each["file"] for each in project.json("audit", *options, status=1)["problems"]}


@pytest.mark.parametrize("state", ["built", "clone"])
def test_edits_that_change_no_result_raise_no_problem_and_others_do(published, request, state):
    project = request.getfixturevalue(state)
    for edit in HARMLESS:
        project.edit(*edit)
    assert project.json("audit")["problems"] == []
    if state == "built":
        project.cli("reproduce")
        assert set(project.git("diff", "--name-only").split()) == {file for file, *_ in HARMLESS}
    for *edit, _ in HARMFUL:
        project.edit(*edit)
    assert files_with_problems(project) >= {file for *_, file in HARMFUL}


def test_an_edit_to_the_solvers_trials_is_judged_by_computing_their_first_seed(built):
    built.write("mine.yaml", CONVEX)
    study, trials = ("--config-file", "mine.yaml"), "src/robust_sgd/study/trials.py"
    built.cli("reproduce", "steps", *study)
    built.edit(trials, "Trial = dict", "UNUSED = 1\nTrial = dict")
    assert built.json("audit", *study)["problems"] == []
    built.edit(trials, "stepsize=size", "stepsize=2 * size")
    assert files_with_problems(built, *study) == {"results/tables/steps.csv"}


def test_another_hash_of_the_data_is_a_problem_and_a_missing_folder_is_not_made(clone):
    sources = json.loads(clone.read("data/sources.yaml"))
    sources[1]["files"]["t10k-labels-idx1-ubyte"] = "0" * 64
    clone.write("data/sources.yaml", json.dumps(sources))
    assert "results/tables/digits.csv" in files_with_problems(clone)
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
