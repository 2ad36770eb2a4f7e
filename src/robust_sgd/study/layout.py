"""Where things are. Relative paths are in the working folder."""

from pathlib import Path

from robust_sgd.digests import PACKAGE

HOME = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
"""The workflow, config, notes and published records: inside a wheel, or else the checkout."""
INSTALLED = HOME.is_relative_to(PACKAGE)

DOWNLOADS = Path("data/downloads")
LABELS = Path("data/labels")
RUNS = Path("results/runs")
RERUNS = Path("results/reruns")
"""Where `cell` and `audit` train. No table reads it."""
PUBLISHED = Path("results/published")
TABLES = Path("results/tables")
FIGURES = Path("figures")
NOTES = Path("results/notes")
REPORT = Path("results/report.html")
LOGS = Path("results/logs")
STAMPS = Path("results/stamps")
LOCK = Path("results/lock")
