"""The job that gets a data set."""

from robust_sgd.common.workspace import Workspace
from robust_sgd.experiments.run_data import DOWNLOADS


def fetch_dataset(workspace: Workspace, name: str) -> None:
    DOWNLOADS[name].fetch_into(workspace.downloads / name)
