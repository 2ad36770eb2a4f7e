"""What the workflow's rules run: `python -m robust_sgd.jobs JSON`, a process a job."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from robust_sgd.errors import UserError

MESSAGE_VARIABLE = "ROBUST_SGD_MESSAGE_FILE"


def stop_with(error: UserError) -> NoReturn:
    """Under `robust-sgd`, leave the message for it to show once, after Snakemake's own output."""
    if file := os.environ.get(MESSAGE_VARIABLE):
        Path(file).write_text(str(error), encoding="utf-8")
    else:
        print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)
