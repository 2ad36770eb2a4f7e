"""Tell other processes what is under way, by the working folder's lock and the jobs' logs."""

import fcntl
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from robust_sgd.common.files import Workspace
from robust_sgd.common.messages import UserError
from robust_sgd.training.turns import out_of_turn

LOCK_IS_INHERITED = "ROBUST_SGD_HOLDS_THE_LOCK"
"""The environment variable by which a command tells its Snakemake not to lock the folder again."""


@contextmanager
def lock_folder(workspace: Workspace) -> Iterator[int]:
    """Lock the working folder, or raise UserError if it is locked. A crash releases the lock.

    Yield the lock's file descriptor. A child process that is given it holds the lock too.
    """
    workspace.results.mkdir(parents=True, exist_ok=True)
    with (workspace.results / "lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UserError(
                f"Another workflow is running in {workspace.root.resolve()}. "
                f"Wait for it, stop it, or work in another folder with --directory."
            ) from error
        yield file.fileno()


STEP = re.compile(r"^(?:epoch|trial) (\d+) of (\d+)", re.MULTILINE)
OTHER_JOB_SECONDS = 5


@contextmanager
def job_log(workspace: Workspace, record: Path) -> Iterator[Callable[[str], None]]:
    """Yield a function that adds a line to the log of a record. The log is locked meanwhile, which
    tells others that the job is under way, and which no crash can leave behind."""
    (log := workspace.log_of(record)).parent.mkdir(parents=True, exist_ok=True)
    with log.open("a", 1, "utf-8") as file:  # appending, since a rule sends errors to the same file
        with out_of_turn():  # another command may be training the same run
            fcntl.flock(file, fcntl.LOCK_EX)
        file.truncate(0)
        yield partial(print, file=file)


def share_under_way(workspace: Workspace, record: Path) -> float | None:
    """The share of its epochs or trials that a record's job has done, or None if none runs."""
    with suppress(FileNotFoundError), workspace.log_of(record).open(errors="replace") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            done, count = [(0, 1), *STEP.findall(file.read())][-1]
            return int(done) / int(count)
    return None


class Progress:
    """The progress of a workflow that makes the records in `seconds`, and runs some quick jobs."""

    def __init__(self, workspace: Workspace, seconds: dict[Path, float]) -> None:
        self.workspace, self.waiting, self.total = workspace, dict(seconds), sum(seconds.values())
        self.running: dict[int, dict[str, Any]] = {}
        """What Snakemake has said of each unfinished job, by its id."""
        self.jobs, self.jobs_done, self.by_rule = 0, 0, dict[Any, Any]()

    def note(self, event: dict[str, Any]) -> str | None:
        """Take in one of Snakemake's events, and return the name of the job if it starts one."""
        match event:
            case {"stats": {"total": count, **by_rule}}:
                self.jobs, self.by_rule = count, by_rule
            case {"event": "job_info", "jobid": id, "rule_msg": str(name)} if id:
                self.running[id] = {"name": name}
                return name
            case {"event": "job_error", "jobid": id}:
                self.running[id] = self.running.get(id, {"name": "A job"}) | event
            case {"event": "job_finished", "job_id": id}:
                self.running.pop(id, None)
                self.jobs_done += 1
        return None

    def share(self) -> float:
        self.waiting = {file: cost for file, cost in self.waiting.items() if not file.exists()}
        shares = {file: share_under_way(self.workspace, file) or 0 for file in self.waiting}
        left = sum(cost * (1 - shares[file]) for file, cost in self.waiting.items())
        left += OTHER_JOB_SECONDS * (self.jobs - self.jobs_done)
        return 1 - left / (self.total + OTHER_JOB_SECONDS * self.jobs) if self.jobs else 0
