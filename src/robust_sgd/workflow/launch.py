"""Snakemake's own command line, in a process that ends with the command that started it."""

import os
import sys
import threading
from contextlib import suppress

from robust_sgd.workflow import startup  # noqa: F401


def kill_descendants(pid: int | None = None) -> None:
    """A job can be killed at any moment, since all its writes are atomic."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def end_with_the_command() -> None:
    """The command holds our standard input open. Even if it is killed, that closes."""
    os.read(sys.stdin.fileno(), 1)
    kill_descendants()
    os._exit(1)


def main() -> None:
    from snakemake.cli import args_to_api, parse_args

    threading.Thread(target=end_with_the_command, daemon=True).start()
    parser, arguments = parse_args(sys.argv[1:])
    # Under Snakemake's default limit, each finished job leaves a timer that wakes the scheduler
    # every second from then on. No flag lifts the limit. One that the user has set stays.
    limit = arguments.max_jobs_per_timespan
    if f"{limit.max_jobs}/{limit.timespan:g}s" == parser.get_default("max_jobs_per_timespan"):
        arguments.max_jobs_per_timespan = None
    sys.exit(0 if args_to_api(arguments, parser) else 1)


if __name__ == "__main__":
    main()
