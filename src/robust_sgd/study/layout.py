"""Where things are. Relative paths are in the working folder."""

from pathlib import Path

from robust_sgd.digests import PACKAGE

HOME = PACKAGE.parents[1]
"""The checkout: the workflow, the config, the paper's values and the published records."""

DOWNLOADS = Path("data/downloads")
LABELS = Path("data/labels")
RUNS = Path("results/runs")
CHECKPOINTS = Path("results/checkpoints")
PUBLISHED = Path("results/published")
TABLES = Path("results/tables")
FIGURES = Path("figures")
LOGS = Path("results/logs")
PROBLEM = LOGS / "problem.txt"
"""The message of a job that failed for a reason that the user can mend."""
STAMPS = Path("results/stamps")
"""Untracked twins of tracked outputs, without which a fresh clone would look up to date."""
LOCK = Path("results/lock")
