"""Where and from what a record was computed."""

import platform
import subprocess
from importlib.metadata import version
from typing import Literal

from robust_sgd.digests import PACKAGE
from robust_sgd.errors import UserError
from robust_sgd.study.dependencies import convex_digest, training_digest
from robust_sgd.study.records import Provenance
from robust_sgd.study.runs import THREADS
from robust_sgd.study.specs import EngineName

PACKAGES = {
    "fused": ("numpy", "numba", "llvmlite"),
    "torch": ("numpy", "torch"),
    "convex": ("numpy", "numba", "llvmlite", "scipy"),
}


def git_state() -> tuple[str | None, bool | None]:
    """The checkout's commit, and whether anything but results differs from it."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(PACKAGE), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        git("ls-files", "--error-unmatch", "__init__.py")  # not some enclosing repository
        changes = git("status", "--porcelain", "--", ":/", ":/!results", ":/!figures")
        return git("rev-parse", "HEAD"), bool(changes)
    except (OSError, subprocess.CalledProcessError):
        return None, None


def processor(device: str) -> str:
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_name(device)
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def describe(
    engine: EngineName | Literal["convex"], device: str, digest: str, data_hash: str = ""
) -> Provenance:
    """Called before a run, so that edits made during it are not credited with it."""
    if digest != (convex_digest() if engine == "convex" else training_digest(engine)):
        raise UserError("The code was edited while the workflow ran. Start it again.")
    commit, dirty = git_state()
    versions = {name: version(name) for name in ("robust-sgd", *PACKAGES[engine])}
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
    )
