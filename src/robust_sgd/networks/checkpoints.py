"""Save and restore a run of the torch engine between epochs.

Random streams are derived from the epoch and the optimisers have no state, so the model and the
history are all there is to save.
"""

import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from robust_sgd.files import write_atomically


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    identity: str
    """The run's settings and the digest of its code. A file saved under others is not used."""
    model: nn.Module

    def save(self, history: dict[str, Any]) -> None:
        state = {"format": 1, "identity": self.identity, "history": history}
        torch.save(state | {"model": self.model.state_dict()}, buffer := io.BytesIO())
        write_atomically(self.path, buffer.getvalue())

    def restore(self) -> dict[str, Any]:
        """Load the model and return the history, which is empty if the run must start anew."""
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            return {}
        if (state.get("format"), state.get("identity")) != (1, self.identity):
            return {}
        self.model.load_state_dict(state["model"])
        return dict(state["history"])
