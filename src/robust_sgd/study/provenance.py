"""Collect a record's provenance: the commit, package versions and hardware that computed it."""

import platform
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from robust_sgd.common.digests import PACKAGE
from robust_sgd.common.workspace import HOME
from robust_sgd.study.records import Provenance
from robust_sgd.training.engines import THREADS


def git(*arguments: str) -> str:
    """What git prints when it runs in the package's folder. Raise an error if git fails."""
    command = ["git", "--no-optional-locks", "-C", str(PACKAGE), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def git_state() -> tuple[str | None, bool | None]:
    """Return the package's git commit, and whether there are uncommitted changes outside `results/`
    and `figures/`. Both are None if the package is not in a git checkout."""
    try:
        git("ls-files", "--error-unmatch", "__init__.py")  # not some enclosing repository
        changes = git("status", "--porcelain", "--", ":/", ":/!results", ":/!figures")
        return git("rev-parse", "HEAD"), bool(changes)
    except (OSError, subprocess.CalledProcessError):
        return None, None


@cache
def known_commits() -> frozenset[str] | None:
    """The hashes of all git commits, or None in a wheel, an archive or a shallow clone."""
    if git_state()[0] is None or Path(git("rev-parse", "--show-toplevel")) != HOME.resolve():
        return None
    if git("rev-parse", "--is-shallow-repository") != "false":
        return None
    return frozenset(git("rev-list", "--all", "HEAD").split())


def processor(device: str) -> str:
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_name(device)
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def describe(
    engine: str, libraries: Sequence[str], device: str, digest: str, data_hash: str = ""
) -> Provenance:
    """Return a run's provenance: the current commit, package versions and hardware. Call this
    before training, because the checkout may move to another commit while the run trains."""
    commit, dirty = git_state()
    versions = {name: version(name) for name in ("robust-sgd", *libraries)}
    on_gpu: dict[str, Any] = {}
    if device.startswith("cuda"):
        import torch

        versions |= {"cuda": str(torch.version.cuda), "cudnn": str(torch.backends.cudnn.version())}
        on_gpu["tf32"] = torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32
    return Provenance(
        engine=engine,
        device=device,
        data_hash=data_hash,
        source_digest=digest,
        commit=commit,
        dirty=dirty,
        versions={"python": platform.python_version(), **versions},
        processor=processor(device),
        threads=THREADS,
        seconds=0,
        **on_gpu,
    )
