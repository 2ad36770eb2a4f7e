"""Snakemake's own command line, in a process that ends with the command that started it."""

import atexit
import json
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from types import FrameType

from robust_sgd.workflow import startup  # noqa: F401

SECONDS_TO_CANCEL = 10
EVENT = "\x1e"
"""The character after which each event of Snakemake's logger goes to standard error, as JSON."""
FIELDS = ("event", "stats", "jobid", "job_id", "rule_msg", "log")


def tell_the_command(record: logging.LogRecord) -> bool:
    if event := {key: value for key, value in vars(record).items() if key in FIELDS}:
        sys.stderr.write(f"{EVENT}{json.dumps(event, default=str)}\n")
    return True


def kill_descendants(running: str = "") -> None:
    """Kill each descendant process whose command line contains `running`, and its children."""
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if running in " ".join(process.cmdline()):
                for each in (*process.children(recursive=True), process):
                    each.kill()


def interrupt_once(number: int, frame: FrameType | None) -> None:
    for each in (signal.SIGINT, signal.SIGUSR1):  # a second one would stop Snakemake's clean-up
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


def end_with_the_command() -> None:
    """Wait until the parent `robust-sgd` process closes our stdin or dies, then stop all jobs."""
    os.read(sys.stdin.fileno(), 1)
    # Snakemake then cancels its jobs on a cluster. A signal to the process may not wake its thread.
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
    for _ in range(10 * SECONDS_TO_CANCEL):
        kill_descendants("-Pm robust_sgd.workflow")
        time.sleep(0.1)
    kill_descendants()
    os._exit(1)


def main() -> None:
    from snakemake.cli import args_to_api, parse_args

    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt_once)
    signal.signal(signal.SIGUSR1, interrupt_once)  # since a shell's background job ignores SIGINT
    atexit.register(kill_descendants)
    threading.Thread(target=end_with_the_command, daemon=True).start()
    logging.getLogger("snakemake.logging").addFilter(tell_the_command)
    parser, arguments = parse_args(sys.argv[1:])
    # Under Snakemake's default limit, each finished job leaves a timer that wakes the scheduler
    # every second from then on. No flag lifts the limit. One that the user has set stays.
    limit = arguments.max_jobs_per_timespan
    if f"{limit.max_jobs}/{limit.timespan:g}s" == parser.get_default("max_jobs_per_timespan"):
        arguments.max_jobs_per_timespan = None
    sys.exit(0 if args_to_api(arguments, parser) else 1)


if __name__ == "__main__":
    main()
