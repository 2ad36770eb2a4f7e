"""Save and restore a run between epochs, in checkpoint format 1.

Random streams are derived from the epoch, so they need no saving.
"""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from robust_sgd.common.files import write_atomically
from robust_sgd.networks.engine import Weights


class Checkpoint(NamedTuple):
    identity: str
    """The run's id and the digest of the code that trained it."""
    weights: Weights
    history: dict[str, Any]
    progress: dict[str, Any]
    """The best epoch so far and the sums of margins, as numbers and arrays."""
    method: dict[str, Any]
    """From `states.state_of`."""


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    content = {
        "format": 1,
        "identity": checkpoint.identity,
        "history": checkpoint.history,
        "model": as_tensors(checkpoint.weights),
        "filter": as_tensors(checkpoint.progress),
        "method": checkpoint.method,
    }
    torch.save(content, buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def read_checkpoint(path: Path) -> Checkpoint | None:
    """None if the file is damaged, or is no checkpoint of format 1."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # PyTorch writes a checksum for each part, but never checks it
                return None
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError, zipfile.BadZipFile):
        return None
    if not isinstance(content, dict) or content.get("format") != 1:
        return None
    weights, progress = as_arrays(content["model"]), as_arrays(content.get("filter", {}))
    method = content.get("method", {})
    return Checkpoint(content["identity"], weights, content["history"], progress, method)


def save_state_dict(path: Path, weights: Weights) -> None:
    torch.save(as_tensors(weights), buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def as_tensors(value: Any) -> Any:
    """Because `weights_only` loads tensors and numbers, but no arrays."""
    if isinstance(value, dict):
        return {name: as_tensors(each) for name, each in value.items()}
    return torch.tensor(value) if isinstance(value, np.ndarray) else value


def as_arrays(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: as_arrays(each) for name, each in value.items()}
    return value.numpy() if isinstance(value, torch.Tensor) else value
