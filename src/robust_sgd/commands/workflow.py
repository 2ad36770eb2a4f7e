"""Run Snakemake in the working folder."""

import json
import subprocess
import sys
from collections.abc import Sequence
from tempfile import NamedTemporaryFile

from robust_sgd.errors import UserError
from robust_sgd.study import layout
from robust_sgd.study.locking import lock_folder
from robust_sgd.study.plan import Plan


def run_workflow(plan: Plan, cores: str, extra: Sequence[str] = ()) -> None:
    lock_folder().release()  # fail here, with one message; the workflow takes the lock itself
    layout.PROBLEM.unlink(missing_ok=True)
    # A file rather than --config, which a --config among the extra arguments would replace.
    with NamedTemporaryFile("w", dir=layout.LOCK.parent, prefix=".", suffix=".json") as options:
        print(json.dumps(plan.options()), file=options, flush=True)
        command = [
            *(sys.executable, "-P", "-m", "snakemake"),
            *("--snakefile", str(layout.HOME / "Snakefile")),
            *("--configfile", options.name),
            *("--workflow-profile", str(layout.HOME / "workflow/profiles/default")),
            *("--cores", cores),
        ]
        status = subprocess.run([*command, *extra]).returncode
    if status and layout.PROBLEM.exists():
        raise UserError(layout.PROBLEM.read_text(encoding="utf-8"))
    if status:
        print("The workflow stopped; the cause is above. Finished runs are kept.", file=sys.stderr)
        sys.exit(status)
