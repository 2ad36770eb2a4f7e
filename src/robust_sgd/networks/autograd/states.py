"""A method's state in the form that a checkpoint holds, and the state that escapes one."""

import hashlib
import io
import pickle
from collections.abc import Collection, Iterable
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import nn

from robust_sgd.networks.method import Method

PLAIN = (type(None), bool, int, float, str, bytes)
SEQUENCES = {"list": list, "tuple": tuple}
Encoded = tuple[str, Any]
"""What kind of value it is, and content that `torch.load` accepts with `weights_only`."""


class Unsavable(Exception):
    pass


def encoded(value: Any) -> Encoded:
    if type(value) in PLAIN:
        return "plain", value
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        np.save(buffer := io.BytesIO(), value)
        return "array" if isinstance(value, np.ndarray) else "scalar", buffer.getvalue()
    if isinstance(value, torch.Tensor):
        return "tensor", (value.detach().cpu().clone(), value.is_cpu, value.requires_grad)
    if type(value) in SEQUENCES.values():
        return type(value).__name__, [encoded(each) for each in value]
    if type(value) is dict:
        return "dict", [encoded(pair) for pair in value.items()]
    raise Unsavable


def decoded(item: Encoded, device: str) -> Any:
    kind, content = item
    if kind in ("array", "scalar"):
        array = np.load(io.BytesIO(content))
        return array if kind == "array" else array[()]
    if kind == "tensor":
        tensor, is_cpu, requires_grad = content
        return tensor.to("cpu" if is_cpu else device).requires_grad_(requires_grad)
    if kind == "plain":
        return content
    return (SEQUENCES | {"dict": dict})[kind](decoded(each, device) for each in content)


def state_of(method: Method) -> dict[str, Encoded]:
    """The attributes that can be saved."""
    state = {}
    for name, value in vars(method).items():
        with suppress(Unsavable):
            has_own = hasattr(value, "load_state_dict")
            state[name] = (
                ("state", encoded(dict(value.state_dict()))) if has_own else encoded(value)
            )
    return state


def restore(method: Method, state: dict[str, Encoded]) -> None:
    for name, (kind, content) in state.items():
        if kind == "state":
            getattr(method, name).load_state_dict(decoded(content, method.task.device))
        elif getattr(getattr(method, name, None), "requires_grad", False):
            # In place, since an optimiser of the method's own may hold this tensor.
            getattr(method, name).data = decoded((kind, content), method.task.device).data
        else:
            setattr(method, name, decoded((kind, content), method.task.device))


class ByValue(pickle.Pickler):
    """Pickles the functions and classes of the user's modules by what they hold."""

    def __init__(self, file: io.BytesIO, modules: Collection[str]) -> None:
        super().__init__(file)
        self.modules = modules

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return str, (value.__name__,)
        if isinstance(value, FunctionType | type) and value.__module__ in self.modules:
            return list, (), None, iter(contents_of(value))
        if type(value).__module__ in self.modules:
            return list, (), None, iter([type(value), getattr(value, "__dict__", None)])
        return NotImplemented


def contents_of(owner: ModuleType | FunctionType | type) -> list[Any]:
    named = [pair for pair in vars(owner).items() if not pair[0].startswith("__")]
    if isinstance(owner, FunctionType):
        cells = [cell.cell_contents for cell in owner.__closure__ or ()]
        return [named, cells, owner.__defaults__, owner.__kwdefaults__]
    return [
        pair for pair in named if not isinstance(pair[1], property | classmethod | staticmethod)
    ]


def unsaved_digest(
    method: Method, networks: Iterable[nn.Module], modules: Collection[ModuleType]
) -> bytes | None:
    """A digest of what the user's code can remember and no checkpoint holds. None if unknown.

    That is the modules' globals, the method's other attributes, and those of the user's layers.
    """
    saved, names = state_of(method).keys(), {module.__name__ for module in modules}
    layers = [each for network in networks for each in network.modules()]
    of_every_layer = vars(nn.Module()).keys()
    unsaved: list[Any] = [contents_of(module) for module in modules]
    unsaved += [pair for pair in vars(method).items() if pair[0] not in saved]
    for layer in (each for each in layers if type(each).__module__ in names):
        unsaved += [pair for pair in vars(layer).items() if pair[0] not in of_every_layer]
        in_state = layer.state_dict().keys()
        unsaved += [pair for pair in layer.named_buffers(recurse=False) if pair[0] not in in_state]
    try:
        ByValue(buffer := io.BytesIO(), names).dump(unsaved)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError):
        return None
    return hashlib.sha256(buffer.getvalue()).digest()
