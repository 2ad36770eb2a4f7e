"""What the workflow computes, and what it leaves alone."""

import json
import os
import random
import re
import subprocess
import time
from itertools import pairwise

import pytest
from filelock import FileLock
from projects import Project

from robust_sgd.study.records import read_record

RESULTS = ("results/tables/*", "results/published/*", "results/runs/**/*", "figures/*", "README.md")


def shuffle_times(project):
    rng = random.Random(0)
    for name in project.git("ls-files").splitlines():
        moment = time.time() + rng.uniform(-1e6, 1e3)
        os.utime(project.root / name, (moment, moment))


def test_a_fresh_clone_computes_the_cheap_runs_only_and_then_rests(clone, tmp_path):
    shuffle_times(clone)
    assert "fetch mnist" not in clone.snakemake("--dry-run", "--forceall")

    summary = clone.cli("reproduce", ROBUST_SGD_DATA=str(tmp_path / "no data here"))
    assert len(clone.record_files("digits")) == 2
    assert clone.record_files("table2") == []
    assert "2 computed now" in summary
    assert "2 published" in summary
    assert {row["source"] for row in clone.table("table2")} == {"published"}
    assert (clone.root / "figures/digits.pdf").read_bytes().startswith(b"%PDF")
    assert clone.git("status", "--porcelain") == ""
    assert "robust-sgd cell table2 --eps 0.2 --column 0.6" in clone.read("results/report.html")

    before = clone.snapshot(*RESULTS)
    assert "Nothing to be done" in clone.snakemake()
    summary = clone.cli("reproduce")
    assert " built " not in summary
    assert "Building DAG" not in summary  # Snakemake is not even started
    assert clone.snapshot(*RESULTS) == before


@pytest.mark.thorough
def test_retrain_works_as_the_first_command_and_one_core_equals_two(clone):
    shuffle_times(clone)
    published = clone.snapshot("results/published/*")
    clone.cli("reproduce", "TABLE2", "--retrain", "--cores", "1")

    assert clone.snapshot("results/published/*") == published
    assert {row["source"] for row in clone.table("table2")} == {"local"}
    assert clone.record_files("digits") == []

    def untimed(line):
        record = json.loads(line)
        for key in ("seconds", "cpu_seconds", "commit"):
            del record["provenance"][key]
        return json.dumps(record)

    on_one_core = [file.read_text() for file in clone.record_files("table2")]
    on_all_cores = clone.read("results/published/table2.jsonl").splitlines()
    assert sorted(map(untimed, on_one_core)) == sorted(map(untimed, on_all_cores))
    assert clone.scheduled("--forceall", "--config", "retrain=all")["train"] == 1  # the digits

    before = clone.table("table2")
    clone.record_files("table2")[0].unlink()
    assert "1 computed now" in clone.cli("reproduce", "table2", "--retrain")
    assert clone.table("table2") == before


@pytest.mark.thorough
def test_the_scheduler_wakes_only_when_a_job_ends(clone):
    log = clone.cli("reproduce", "digits", "--cores", "1", "--", "--verbose")
    wakings = log.count("Resources before job selection")
    assert 0 < wakings <= log.count("Finished jobid") + 1


@pytest.mark.thorough
def test_a_users_own_limit_on_the_rate_of_jobs_holds(clone):
    limit = ("--max-jobs-per-timespan", "1/1s")
    log = clone.cli("reproduce", "digits", "--cores", "2", "--", *limit)
    assert "Execute 1 jobs" in log
    assert "Execute 2 jobs" not in log


def test_editing_a_plot_redraws_and_retrains_nothing(built):
    built.edit("src/robust_sgd/analysis/network_plots.py", '"Epoch"', '"Pass"')
    scheduled = built.scheduled()
    assert scheduled["draw_other"] == 1
    assert "train" not in scheduled


@pytest.mark.thorough
def test_a_deleted_table_or_figure_is_remade(built):
    for name in ("results/tables/table2.tex", "figures/digits.png"):
        (built.root / name).unlink()
    before = built.snapshot("results/**/*", "figures/*")
    assert built.scheduled() == {"tabulate_table": 1, "draw_other": 1}
    assert built.snapshot("results/**/*", "figures/*") == before


@pytest.mark.thorough
def test_times_from_the_future_hold_nothing_back(built):
    later = time.time() + 5 * 3600
    for file in built.root.rglob("*"):
        os.utime(file, (later, later), follow_symlinks=False)
    figure = (built.root / "figures/digits.png").read_bytes()
    built.edit("config/networks.yaml", "digits: {", "digits: {title: New, ")
    assert "2 local" in built.cli("reproduce", "digits")
    assert (built.root / "figures/digits.png").read_bytes() != figure


def test_a_comment_in_the_training_code_orphans_nothing(built, retrained):
    built.edit("src/robust_sgd/training/epochs.py", '"""An epoch', '# Note\n"""Each epoch')
    assert "2 local" in built.cli("list")
    assert "train" not in built.scheduled()


@pytest.mark.thorough
def test_an_own_entry_uses_published_seeds_and_trains_only_the_rest(built):
    entry = built.read("config/networks.yaml").partition("digits:")[0]
    built.write("mine.yaml", entry.replace("table2", "mine").replace("seeds: 1", "seeds: 2"))
    output = built.cli("reproduce", "--config-file", "mine.yaml")
    assert "2 published, 2 not run" in output
    advice = output.partition("robust-sgd ")[2].splitlines()[0]
    assert "2 published, 2 computed now" in built.cli(*advice.split())
    assert [(row["n"], row["source"]) for row in built.table("mine")] == [("2", "mixed")] * 2


def test_a_listed_edit_trains_only_new_runs_and_holds_no_table_back(built):
    for file in ("training/engines/fused/steps.py", "training/data.py"):
        built.write(f"src/robust_sgd/{file}", built.read(f"src/robust_sgd/{file}") + "UNUSED = 1\n")
    program = "from robust_sgd.study.versions import *; print(part_digest('fused'))"
    digest, [old] = built.python("-c", program).strip(), built.root.glob("results/runs/digits/*")
    listed = f'fused: ["{digest}", "{old.name.partition("-")[0]}", '
    built.edit("data/training-digests.yaml", "fused: [", listed)
    assert set(built.scheduled("--config", "only=digits")) == {"tabulate_other", "draw_other"}

    built.edit("config/networks.yaml", "columns: 0.5, seeds: 2", "columns: [0.5, sgd], seeds: 2")
    scheduled = built.scheduled("--config", "only=digits")
    assert (scheduled["compile_engine"], scheduled["train"]) == (1, 1)


def test_editing_training_code_reruns_cheap_runs_and_leaves_costly_ones_stale(built, retrained):
    costly, curves = built.snapshot("results/runs/table2/*/*"), built.table("digits")
    built.edit("src/robust_sgd/training/assembly.py", "rate * shares", "rate * 2 * shares")

    summary = built.cli("reproduce", "table2", "digits")
    assert built.table("digits") != curves
    assert built.snapshot("results/runs/table2/*/*") == costly
    assert "2 outdated, 2 stale" in summary
    assert {row["source"] for row in built.table("table2")} == {"published"}
    assert "‡" in built.read("results/tables/table2.md")


def test_editing_a_setting_reruns_what_depends_on_it(built, retrained):
    costly = built.snapshot("results/runs/table2/*/*")
    built.edit("config/networks.yaml", "epochs: 2", "epochs: 1")
    assert "train" not in built.scheduled()

    assert "2 not run, 2 stale" in built.cli("reproduce", "table2")
    assert {row["verdict"] for row in built.table("table2")} == {"not run"}
    assert "robust-sgd reproduce table2 --retrain" in built.read("results/tables/table2.md")
    assert built.snapshot("results/runs/table2/*/*") == costly

    built.edit("config/networks.yaml", "epochs: 3", "epochs: 4")
    assert built.scheduled()["train"] == 1


@pytest.mark.thorough
def test_swapping_two_settings_counts_as_a_change(built):
    built.edit("config/networks.yaml", "epochs: 3", "epochs: 3, decay_every: 2")
    built.snakemake("--config", "only=digits")
    built.edit("config/networks.yaml", "epochs: 3, decay_every: 2", "epochs: 2, decay_every: 3")
    assert built.scheduled()["train"] == 1


@pytest.mark.thorough
def test_an_edited_kernel_in_another_file_is_not_served_from_the_cache(built):
    def digits_loss():
        return built.table("digits")[0]["mean"]

    before = digits_loss()
    built.edit(
        "src/robust_sgd/training/engines/fused/layers.py", "+ net.fc2_bias", "- net.fc2_bias"
    )
    built.snakemake("--config", "only=digits")
    assert digits_loss() != before


def test_lint_is_silent_and_the_rules_form_the_chain(built):
    assert "in a good condition" in built.snakemake("--lint")
    graph = built.snakemake("--rulegraph", "--config", "retrain=table2")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    chain = ["fetch_dataset", "train", "tabulate_table", "write_report"]
    assert set(pairwise(chain)) <= edges


def test_a_jobs_command_can_be_pasted_and_training_reads_the_written_labels(built):
    [record, _], [labels, _] = (
        built.record_files("digits"),
        sorted(built.root.glob("results/labels/dig*")),
    )
    before = read_record(record).metrics
    record.unlink()
    plan = built.snakemake("--dry-run", "--printshellcmds")
    [command] = re.findall(r"Shell command: (.* train .*seed0.*)", plan)
    environment = os.environ | {"PYTHONPATH": "src"}
    subprocess.run(command, shell=True, cwd=built.root, env=environment, check=True)
    assert read_record(record).metrics == before

    header, first, *others = labels.read_text().splitlines()
    assert header == "row,label,true_label"
    record.unlink()
    labels.write_text("\n".join([header, *others, first]))
    assert subprocess.run(command, shell=True, cwd=built.root, env=environment).returncode == 2
    assert "are not those of digits" in built.read(re.search(r"2> (\S+)", command)[1])


@pytest.mark.thorough
def test_as_a_module_it_writes_under_its_prefix(built, tmp_path):
    host = Project(tmp_path / "host", built.data)
    lines = f'snakefile: "{built.root}/Snakefile"', 'prefix: "rs"', 'config: {"only": "digits"}'
    host.write(
        "Snakefile", "\n    ".join(["module rs:", *lines]) + "\nuse rule * from rs as rs_*\n"
    )
    code = {"PYTHONPATH": str(built.root / "src"), "TMPDIR": str(tmp_path / ("long" * 20))}
    (tmp_path / ("long" * 20)).mkdir()
    host.snakemake("rs_all", **code)
    assert host.read("rs/results/tables/digits.csv") == built.read("results/tables/digits.csv")
    assert {path.name for path in host.root.iterdir()} == {"Snakefile", "rs", ".snakemake"}
    assert "Nothing to be done" in host.snakemake("rs_all", "--rerun-triggers", "params", **code)
    other_python = (
        (host.root / "Snakefile").read_text().replace('{"only"', '{"python": "py", "only"')
    )
    host.write("Snakefile", other_python)
    assert "rs_train" not in host.snakemake("rs_all", "--dry-run", "--forceall", **code)
    with FileLock(host.root / "rs/results/lock"):
        assert "Another workflow is running" in host.snakemake("rs_all", status=2, **code)
