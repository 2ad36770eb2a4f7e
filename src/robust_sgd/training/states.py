"""Encode a method's state for a checkpoint, and detect state that a checkpoint would miss."""

import hashlib
import io
import pickle
from collections.abc import Collection
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import nn

from robust_sgd.networks.method import Method
from robust_sgd.training.engines.autograd.descent import held_by
from robust_sgd.training.own_code import CHECKED

PLAIN = (type(None), bool, int, float, str, bytes)
DESCRIPTORS = (property, classmethod, staticmethod)
SEQUENCES = {"list": list, "tuple": tuple}
Encoded = tuple[str, Any]
"""A tag for a value's type, and its content in a form that `weights_only` loading accepts."""


class Unsavable(Exception):
    pass


def encoded(value: Any) -> Encoded:
    if type(value) in PLAIN:
        return "plain", value
    if hasattr(value, "load_state_dict"):
        return "state", encoded(dict(value.state_dict()))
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


def decoded(item: Encoded, device: str, present: Any = None) -> Any:
    """Return the value that `item` encodes. `present` is the value being replaced: trainable
    tensors and objects with a state dict inside `present` are updated in place and reused."""
    kind, content = item
    if kind == "plain":
        return content
    if kind == "state":
        present.load_state_dict(decoded(content, device))
        return present
    if kind in ("array", "scalar"):
        array = np.load(io.BytesIO(content))
        return array if kind == "array" else array[()]
    if kind == "tensor":
        tensor, is_cpu, requires_grad = content
        tensor = tensor.to("cpu" if is_cpu else device)
        if not getattr(present, "requires_grad", False):
            return tensor.requires_grad_(requires_grad)
        present.data = tensor  # in place, since an optimiser may hold this parameter
        return present.requires_grad_(requires_grad)
    if kind == "dict":
        items = {decoded(key, device): value for _, (key, value) in content}
        parts = present if isinstance(present, dict) else {}
        return {key: decoded(value, device, parts.get(key)) for key, value in items.items()}
    parts = dict(enumerate(present)) if isinstance(present, list | tuple) else {}
    return SEQUENCES[kind](decoded(each, device, parts.get(n)) for n, each in enumerate(content))


def state_of(method: Method) -> dict[str, Encoded]:
    """The method's attributes in encoded form, leaving out those that cannot be saved."""
    state = {}
    for name, value in vars(method).items():
        with suppress(Unsavable):
            state[name] = encoded(value)
    return state


def restore(method: Method, state: dict[str, Encoded]) -> None:
    for name, item in state.items():
        setattr(method, name, decoded(item, method.task.device, getattr(method, name, None)))


class ByValue(pickle.Pickler):
    """A pickler that stores the functions and classes of the user's modules by value."""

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
    return [each for each in named if not isinstance(each[1], DESCRIPTORS)]


def unsaved_digest(
    method: Method, networks: Collection[nn.Module], modules: Collection[ModuleType]
) -> bytes | None:
    """Hash the state of a user's code that checkpoints omit. Return None if it cannot be pickled.

    That state is the globals of `modules`, the unsaved attributes of the method and of the user's
    layers, and the list of the method's objects with a state dict, which resuming cannot create.
    """
    saved, names = state_of(method).keys() | CHECKED, {module.__name__ for module in modules}
    held = {path: each for path, each in held_by(method, "", {}) if hasattr(each, "state_dict")}
    own = [each for each in held.values() if isinstance(each, nn.Module)]
    layers = [each for network in (*networks, *own) for each in network.modules()]
    of_every_layer = vars(nn.Module()).keys()
    unsaved: list[Any] = [contents_of(module) for module in modules]
    unsaved += [list(held), [p.requires_grad for each in layers for p in each.parameters(False)]]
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
