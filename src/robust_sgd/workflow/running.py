"""Run a plan's jobs, directly or through Snakemake, and say how far they are or why they failed."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

from filelock import FileLock
from tqdm import tqdm

from robust_sgd.common.files import HOME, write_atomically
from robust_sgd.common.messages import ERROR, UserError, counted
from robust_sgd.study.recording import drawing_of
from robust_sgd.study.runs import Run, RunName
from robust_sgd.workflow.devices import in_processes
from robust_sgd.workflow.launch import EVENT
from robust_sgd.workflow.plan import Plan
from robust_sgd.workflow.progress import LOCK_IS_INHERITED, Progress
from robust_sgd.workflow.worker import Worker, compile_engine, fetch_data_of, write_labels

BAR = "{percentage:3.0f}% |{bar:20}| {remaining} left, {desc}"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LAST_LINES, FULL_BELOW = 12, 2**20
ONLY_COUNT = ("--dry-run", "--quiet", "rules")
NO_LOCAL_GPU = re.compile(r"--(profile|executor|dry-?run)|-[en]$")
"""Matches the Snakemake arguments (cluster or dry run) under which no local GPU is needed."""


class WorkflowFailed(SystemExit):
    """Snakemake stopped with an error. The text says why, and the command exits with 1."""


def stays_on_this_machine(extra: Sequence[str]) -> bool:
    return not (any(map(NO_LOCAL_GPU.match, extra)) or "SNAKEMAKE_PROFILE" in os.environ)


def command_line(plan: Plan, cores: int, extra: Sequence[str], force: Sequence[Path]) -> list[str]:
    # A file rather than --config, which a --config among the extra arguments would replace.
    options = plan.workspace.results / "options.json"
    write_atomically(options, plan.options.model_dump_json())
    gpus = plan.gpus_for(plan.due.values()) if stays_on_this_machine(extra) else 0
    forced = [str(plan.workspace.relative(file)) for file in force]
    return [
        *(sys.executable, "-P", "-m", "robust_sgd.workflow.launch"),
        *("--snakefile", str(HOME / "Snakefile"), "--configfile", str(options)),
        *(["--resources", f"gpu={gpus}"] if gpus else []),
        *(["--forcerun", *forced] if forced else []),
        *("--workflow-profile", str(HOME / "workflow/profiles/default"), "--cores", str(cores)),
        *extra,
    ]


def run_workflow(
    plan: Plan,
    cores: int,
    extra: Sequence[str] = (),
    force: Sequence[Path] = (),
    lock: int | None = None,
) -> None:
    """Run Snakemake on `plan` with the `extra` arguments, forcing it to remake the `force` files.

    A command passes the `lock` that it holds. On a terminal, show a progress bar unless there are
    `extra` arguments. Otherwise pass on Snakemake's output. An audit's scratch folder, which needs
    no lock, gets a line for each job instead, and `ONLY_COUNT` gets one line for all.
    """
    command, brief = command_line(plan, cores, extra, force), lock is None
    only_counts = tuple(extra[-len(ONLY_COUNT) :]) == ONLY_COUNT
    # A job would embed too, but out of sight.
    encoded = {drawing_of(run.spec) for run in plan.due.values() if run.spec.encoder}
    for spec in encoded if stays_on_this_machine(extra) else ():
        fetch_data_of(plan.workspace, [spec])
        write_labels(plan.workspace, spec)
    log, has_bar = plan.workspace.logs / "workflow.log", sys.stderr.isatty() and not extra
    is_quiet = has_bar or brief or only_counts  # a dry run logs to standard output
    log.parent.mkdir(parents=True, exist_ok=True)
    snakemake: Any = subprocess.Popen(
        command,
        cwd=plan.workspace.root,
        env=os.environ | {LOCK_IS_INHERITED: "1"},
        pass_fds=[] if lock is None else [lock],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if is_quiet else None,
        stderr=subprocess.STDOUT if is_quiet else subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )
    resumes = "" if brief else " Finished runs are kept, and the same command resumes."
    progress = Progress(plan.workspace, plan.expected_seconds() if has_bar else {})
    with stopped_by_signals(snakemake, f"Stopped.{resumes}"), log.open("w", 1, "utf-8") as log_file:
        with bar_of(progress) if has_bar else nullcontext():
            for line in snakemake.stdout or snakemake.stderr:
                words, _, event = line.partition(EVENT)
                log_file.write(words)
                if not (is_quiet or snakemake.stdin.closed):
                    sys.stderr.write(words)
                if event and (job := progress.note(json.loads(event))) and brief and not has_bar:
                    print(f"[{progress.jobs_done}/{progress.jobs}] {job}", file=sys.stderr)
        status = snakemake.wait()
    if status:
        raise WorkflowFailed(f"{cause_of_failure(progress, log)}\nFinished runs are kept.")
    if only_counts:
        counts = (f"{count} {rule}" for rule, count in progress.by_rule.items() if rule != "all")
        print(f"Jobs: {', '.join(counts) or 'none'}.")


@contextmanager
def bar_of(progress: Progress) -> Iterator[None]:
    """Show a progress bar, which a thread redraws twice a second."""

    def redraw() -> None:
        while not (progress.jobs or is_over.wait(0.1)):  # Snakemake's start would skew the estimate
            pass
        with tqdm(total=1, bar_format=BAR, smoothing=0, leave=False, dynamic_ncols=True) as bar:
            while not is_over.wait(0.5):
                bar.n = max(bar.n, progress.share())
                names = "; ".join(job["name"] for job in progress.running.copy().values())
                bar.set_description_str(f"{progress.jobs_done}/{progress.jobs} jobs  {names}")

    is_over, thread = threading.Event(), threading.Thread(target=redraw)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def cause_of_failure(progress: Progress, log: Path) -> str:
    """Return a message on why the workflow failed, or raise UserError if the user can fix that."""
    workspace = progress.workspace
    failed = next((job for job in progress.running.values() if "event" in job), None)
    if failed and (job_log := workspace.root / failed["log"][0]).exists():
        log = job_log
    text = log.read_text("utf-8", errors="replace")
    if message := re.search(f"^{ERROR}(.*)", text, re.M | re.S):
        raise UserError(message[1].strip())
    if shutil.disk_usage(workspace.results).free < FULL_BELOW:  # then no job can say so itself
        raise UserError(f"{workspace.results}: {os.strerror(errno.ENOSPC)}")
    lines = text.splitlines()
    if not failed:
        cause = "\n  ".join(["The workflow stopped. Its last lines:", *lines[-LAST_LINES:]])
    elif "Traceback" in text:
        cause = f"{failed['name']} failed: {lines[-1]}"
    elif said := failed["rule_msg"]:  # by a cluster, whose job may never have started
        return f"{failed['name']} failed: {said.strip()}"
    else:
        cause = f"{failed['name']} was killed, most likely for lack of memory. Try fewer --cores."
    return f"{cause}\nThe log is {log}"


@contextmanager
def stopped_by_signals(snakemake: Any, message: str) -> Iterator[None]:
    """Pass a signal on by closing Snakemake's standard input, and exit once the block has ended."""

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        snakemake.stdin.close()

    received: list[int] = []
    handled = [s for s in STOP_SIGNALS if signal.getsignal(s) != signal.SIG_IGN]  # as by `nohup`
    with ExitStack() as restoring:
        for each in handled:
            restoring.callback(signal.signal, each, signal.signal(each, stop))
        yield
    if received:
        print(message, file=sys.stderr)
        sys.exit(128 + received[0])


def train_directly(plan: Plan, runs: Mapping[Path, Run], cores: int) -> None:
    """Train the runs into these paths, with a worker on each core or GPU."""
    workspace, gpus = plan.workspace, plan.gpus_for(runs.values())
    with FileLock(workspace.results / "preparing.lock"):  # many commands may start at once
        fetch_data_of(workspace, (run.spec for run in runs.values()))
        if any(run.engine == "fused" for run in runs.values()):
            compile_engine(workspace)
    by_device: dict[str, list[tuple[Path, RunName]]] = {}
    for record, run in sorted(runs.items(), key=lambda pair: not pair[1].spec.own_code):
        by_device.setdefault(plan.device_for(run), []).append((record, run.full_name))
    failures = []
    for device, named in by_device.items():
        print(f"Training {counted(len(named), 'run')}. Logs: {workspace.logs}", file=sys.stderr)
        worker = Worker(workspace, plan.options.experiments, device, plan.options.runs_per_gpu)
        workers = min(len(named), {"cpu": cores, "cuda": gpus}.get(device, 1))
        if workers == len(by_device) == 1:
            return worker.train(dict(named))
        parts = len(named) if device == "cpu" else workers  # a free core takes the next run
        tasks = [partial(worker.train, dict(named[part::parts])) for part in range(parts)]
        failures += in_processes(tasks, workers, on_gpu=device != "cpu")
    if failures:
        raise failures[0]
