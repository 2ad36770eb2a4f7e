"""Crashes, bad data and two workflows at once lose nothing."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest
from filelock import FileLock

from robust_sgd.common.messages import UserError
from robust_sgd.study.records import read_record
from robust_sgd.workflow.progress import Progress
from robust_sgd.workflow.running import cause_of_failure

DIES_AFTER_MOVING_THE_RECORDS = """
from robust_sgd.cli import main
from robust_sgd.workflow import building
building.build = None
main()
"""


def test_a_killed_workflow_resumes(built):
    built.edit("config/networks.yaml", "train_size: 200, epochs: 2", "train_size: 2000, epochs: 15")
    built.edit("config/networks.yaml", "seeds: 1", "seeds: 2")
    command = ("-m", "snakemake", "-c", "1", "--config", "retrain=table2", "only=table2")
    workflow = built.start(*command)

    def one_done_and_one_under_way():
        logs = list(built.root.glob("results/logs/runs/table2/*/*epochs15.log"))
        return len(logs) > len(built.record_files("table2")) >= 1

    while not one_done_and_one_under_way():
        assert workflow.poll() is None, workflow.stdout.read()
        time.sleep(0.01)
    os.killpg(workflow.pid, signal.SIGKILL)
    workflow.communicate()
    finished = built.snapshot("results/runs/table2/*/*.json")
    assert len(finished) < 4

    built.python(*command)
    assert finished.items() <= built.snapshot("results/runs/table2/*/*").items()
    assert [read_record(file).status for file in built.record_files("table2")] == ["ok"] * 4
    assert [row["n"] for row in built.table("table2")] == ["2", "2"]
    assert not list(built.root.rglob("*.partial"))


def endless_training(project):
    project.edit("config/networks.yaml", "epochs: 2", "epochs: 99999")
    # A shell's background job ignores Ctrl-C, and the command would inherit that.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    command = project.start("-m", "robust_sgd", "reproduce", "table2", "--retrain")
    signal.signal(signal.SIGINT, earlier)
    while not any(log.stat().st_size for log in project.root.glob("results/logs/*/*/*/*99999.log")):
        assert command.poll() is None, command.stdout.read()
        time.sleep(0.05)
    return command


def test_a_killed_command_leaves_no_job_and_no_lock(built):
    command = endless_training(built)
    jobs = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    command.communicate(timeout=60)  # which waits for Snakemake too, as that shares the pipe
    with FileLock(built.root / "results/lock", timeout=10):
        _, left = psutil.wait_procs(jobs, timeout=5)  # a killed process takes a moment to end
        assert [job for job in left if job.status() != psutil.STATUS_ZOMBIE] == []


def test_a_job_that_is_killed_is_named_with_a_hint(built):
    built.edit(
        "src/robust_sgd/workflow/jobs/results.py",
        "import figure_files\n",
        "import figure_files\n    __import__('signal').raise_signal(9)\n",
    )
    (built.root / "figures/digits.png").unlink()
    output = built.cli("reproduce", "digits", status=1)
    assert "figures (other) was killed, most likely for lack of memory" in output


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["SIGTERM", "Ctrl-C"])
def test_a_signal_stops_every_job_with_one_message(built, send):
    command = endless_training(built)
    jobs = psutil.Process(command.pid).children(recursive=True)
    number = signal.SIGTERM if send is os.kill else signal.SIGINT
    send(command.pid, number)
    output, _ = command.communicate(timeout=60)
    assert command.returncode == 128 + number
    assert output.splitlines()[-1].startswith("Stopped. Finished runs are kept")
    assert "Traceback" not in output
    assert [j for j in jobs if j.is_running() and j.status() != psutil.STATUS_ZOMBIE] == []


def test_on_a_terminal_there_is_a_bar_and_a_failure_shows_its_cause_and_its_log(built):
    plots = "src/robust_sgd/analysis/network_plots.py"
    failing = 'def draw_curves(table):\n    __import__("time").sleep(1) / 0\n'
    built.write(plots, built.read(plots) + failing)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    command, shown = built.start("-m", "robust_sgd", "reproduce", "digits", stderr=theirs), b""
    os.close(theirs)
    with suppress(OSError):  # how Linux ends a terminal's output
        while chunk := os.read(ours, 4096):
            shown += chunk
    command.communicate()
    assert command.returncode == 1
    assert re.search(r"left, \d/\d jobs +figures \(other", shown.decode())
    assert b"figures (other) failed: TypeError" in shown
    assert b"The log is " in shown
    assert b"Traceback" not in shown
    assert "Traceback" in built.read("results/logs/draw/other.log")


@pytest.mark.thorough
def test_an_edit_to_the_training_code_while_the_workflow_runs_is_not_missed(built):
    edit = "Path('src/robust_sgd/training/engines/fused/steps.py').open('a').write('EDITED = 1')"
    built.edit(
        "src/robust_sgd/workflow/worker.py",
        "    training.outcome()",
        f"    training.outcome()\n    {edit}",
    )
    shutil.rmtree(built.root / "results/markers")
    output = built.cli("reproduce", "table2", "--retrain", "--cores", "1", status=2)
    assert "were edited while the workflow ran" in output
    assert built.record_files("table2") == []


@pytest.mark.thorough
def test_a_full_disk_is_one_message_and_no_home_folder_is_needed(built):
    (built.root / "figures/digits.png").unlink()
    (built.root / "figures/.digits.png.partial").symlink_to("/dev/full")
    no_home = {"HOME": "/dev/null", "PYTHONIOENCODING": "latin-1"}
    output = built.cli("reproduce", "digits", status=2, **no_home)
    assert output.splitlines()[-1] == "Error: figures/digits.png: No space left on device"
    assert "Traceback" not in output


def test_of_two_commands_that_start_together_one_runs_and_one_is_refused(built):
    built.edit("config/networks.yaml", "epochs: 2", "epochs: 99999")
    commands = [built.start("-m", "robust_sgd", "reproduce", "table2", "--retrain") for _ in "ab"]
    while all(each.poll() is None for each in commands):
        time.sleep(0.05)
    refused, running = sorted(commands, key=lambda each: each.poll() is None)
    assert refused.communicate()[0].startswith("Error: Another workflow is running")
    assert running.poll() is None
    running.terminate()
    running.communicate(timeout=60)


def test_a_second_workflow_in_the_folder_is_told_what_to_do(built):
    (built.root / "figures/digits.png").unlink()
    with FileLock(built.root / "results/lock"):
        for output in (built.cli("reproduce", status=2), built.snakemake(status=2)):
            assert "Another workflow is running" in output
            assert "Traceback" not in output
    assert not (built.root / "figures/digits.png").exists()


@pytest.mark.thorough
def test_missing_data_ends_in_one_message_and_keeps_the_tables(clone, tmp_path):
    output = clone.cli("reproduce", "table2", "--retrain", status=2, ROBUST_SGD_DATA=str(tmp_path))
    assert output.splitlines()[-1].startswith(f"Error: ROBUST_SGD_DATA is {tmp_path}, but")
    assert "Traceback" not in output
    assert clone.git("status", "--porcelain") == ""


def test_a_damaged_published_file_is_named_and_keeps_the_tables(built):
    name = "results/published/table2.jsonl"
    built.write(name, built.read(name)[:-50])
    tables = built.snapshot("results/tables/*")
    for output in (built.cli("reproduce", status=2), built.snakemake(status=2)):
        assert "table2.jsonl, line 2, is not a valid record" in output
        assert "Traceback" not in output
    assert built.snapshot("results/tables/*") == tables


def test_a_misspelt_option_or_name_is_refused(built):
    assert "not retrian" in built.snakemake("--config", "retrian=all", status=2)
    assert "The nearest: table2, table1" in built.cli("reproduce", "table9", status=2)
    assert "--cores must be" in built.cli("reproduce", "--cores", "0", status=2)


def test_publish_moves_local_records_and_keeps_the_others(built):
    assert "never published" in built.cli("publish", "digits", status=2)
    assert "no current local records" in built.cli("publish", "table2", status=2)
    earlier = built.read("results/published/table2.jsonl").splitlines()

    built.edit("config/networks.yaml", "columns: [sgd, 0.6]", "columns: oracle")
    built.write("src/robust_sgd/uncommitted.py", "")
    built.cli("reproduce", "table2", "--retrain")
    [local] = [file.read_text().strip() for file in built.record_files("table2")]
    killed = "-c", DIES_AFTER_MOVING_THE_RECORDS
    assert "code that no commit holds" in built.python(*killed, "publish", "table2", status=1)
    assert "To remake the tables" in built.cli("publish", "table2", status=2)
    built.cli("reproduce", "table2")

    assert built.read("results/published/table2.jsonl").splitlines() == [local, *earlier]
    assert built.record_files("table2") == []
    assert [row["source"] for row in built.table("table2")] == ["published"]
    assert "1 published" in built.cli("list")


def test_a_data_file_that_is_edited_before_its_table_is_made_stops_the_workflow(built):
    rows = "".join(f"{row * 7 % 11}.5,{row % 2}\n" for row in range(40))
    built.write("data.csv", f"size,kind\n{rows}")
    study = "{problem: regression, dataset: data.csv, target: kind, columns: torrent, seeds: 1}"
    built.write("mine.yaml", f"mine: {study}")
    edit = "Path('data.csv').open('a').write('3.5,1')"
    jobs = "src/robust_sgd/workflow/jobs/trials.py"
    built.write(jobs, f"{built.read(jobs)}    {edit}\n")
    output = built.snakemake("--config", "experiments=mine.yaml", status=1)
    assert "edited while the workflow ran" in output
    assert not (built.root / "results/tables/mine.csv").exists()


def failed_job(workspace, said=None):
    workspace.logs.mkdir(parents=True)
    (log := workspace.logs / "workflow.log").touch()
    progress = Progress(workspace, {})
    progress.note({"event": "job_info", "jobid": 3, "rule_msg": "a run"})
    progress.note({"event": "job_error", "jobid": 3, "rule_msg": said, "log": ["run.log"]})
    return progress, log


def test_a_job_that_cannot_write_its_log_is_not_blamed_on_memory(workspace, monkeypatch):
    failure = failed_job(workspace)
    assert "a run was killed, most likely for lack of memory" in cause_of_failure(*failure)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(UserError, match="No space left"):
        cause_of_failure(*failure)


def test_a_clusters_own_words_are_the_cause(workspace):
    cause = cause_of_failure(*failed_job(workspace, "sbatch: error: invalid partition"))
    assert cause.startswith("a run failed: sbatch: error: invalid partition")


def test_ctrl_c_during_the_imports_is_one_line(tmp_path):
    (tmp_path / "typer.py").write_text("raise KeyboardInterrupt")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-m", "robust_sgd", "list"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Stopped.\n")


CANCELS_SLOWLY = """
import subprocess, sys, time, snakemake.cli
from robust_sgd.workflow import launch

def cluster(arguments, parser):
    try:
        print("submitted", flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        subprocess.run("sleep 0.5; echo cancelled", shell=True)

snakemake.cli.args_to_api = cluster
launch.main()
"""


def test_a_stopped_workflow_has_time_to_cancel_its_jobs_on_a_cluster():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    launched = subprocess.Popen([sys.executable, "-c", CANCELS_SLOWLY], **pipes)
    signal.signal(signal.SIGINT, earlier)
    assert launched.stdout.readline() == "submitted\n"
    launched.send_signal(signal.SIGINT)  # from the terminal, before the command passes its own on
    assert launched.communicate(timeout=60)[0] == "cancelled\n"
