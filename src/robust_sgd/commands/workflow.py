"""Run Snakemake in the working folder."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from robust_sgd.errors import UserError
from robust_sgd.jobs import MESSAGE_VARIABLE
from robust_sgd.study import layout
from robust_sgd.study.locking import lock_folder
from robust_sgd.study.plan import Plan


def run_workflow(plan: Plan, cores: str, extra: Sequence[str] = ()) -> None:
    lock_folder().release()  # fail here, with one message; the workflow takes the lock itself
    # In the working folder, which the nodes of a cluster can see.
    with TemporaryDirectory(dir=layout.LOCK.parent.resolve(), prefix=".") as folder:
        options, message = Path(folder, "options.json"), Path(folder, "message.txt")
        options.write_text(json.dumps(plan.options()))
        command = [
            *(sys.executable, "-P", "-m", "snakemake"),
            *("--snakefile", str(layout.HOME / "Snakefile")),
            # A file rather than --config, which a --config among the extra arguments would replace.
            *("--configfile", str(options)),
            *("--workflow-profile", str(layout.HOME / "workflow/profiles/default")),
            *("--cores", cores),
            *extra,
        ]
        environment = os.environ | {MESSAGE_VARIABLE: str(message)}
        output = sys.stderr if plan.rerun else None  # which keeps --json clean
        status = subprocess.run(command, env=environment, stdout=output).returncode
        if message.exists():
            raise UserError(message.read_text(encoding="utf-8"))
    if status:
        print("The workflow stopped; the cause is above. Finished runs are kept.", file=sys.stderr)
        sys.exit(status)
