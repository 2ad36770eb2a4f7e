"""Import and call a user's network, method, loss, selection or noise, and check what it returns.

A user's files are executed only when a run trains.
"""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_sgd.common.messages import UserError
from robust_sgd.common.streams import seed_global_generators, stream
from robust_sgd.networks.arrays import Integers, as_array, as_indices
from robust_sgd.networks.method import Batch, Method

if TYPE_CHECKING:
    from torch import Tensor, nn

    from robust_sgd.inputs.files import OwnFile
    from robust_sgd.training.architectures import Blueprint
    from robust_sgd.training.epochs import Examples


def file_of(name: str) -> OwnFile:
    from robust_sgd.inputs.files import OWN_FILES  # here, since the engines need no pydantic

    return OWN_FILES[name]


class AsHashed(SourceFileLoader):
    """A loader that executes a user's file as it was when hashed, ignoring later edits.

    Each file is executed once and is one module, even if configs or imports give it several names.
    """

    def __init__(self, name: str, path: Path, finder: Neighbours) -> None:
        super().__init__(name, str(path))
        self.file, self.finder = path.resolve(), finder

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.finder.sources[self.file], self.path, "exec", dont_inherit=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self.finder.loaded.get(self.file)

    def exec_module(self, module: ModuleType) -> None:
        if self.file not in self.finder.loaded:
            self.finder.loaded[self.file] = module
            super().exec_module(module)


class Neighbours(MetaPathFinder):
    """An import hook for the user's files. Importing a file that was not hashed is an error."""

    def __init__(self) -> None:
        self.sources: dict[Path, bytes] = {}
        self.loaded: dict[Path, ModuleType] = {}
        self.folders: list[str] = []
        self.modules: list[str] = []
        self.usual_path = list(sys.path)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        added = [str(each) for each in sys.path if each not in self.usual_path]
        is_ours = name.partition(".")[0] in self.modules
        if path and not is_ours:
            return None
        spec = PathFinder.find_spec(name, path or [*added, *self.folders])
        if spec is None:
            return None
        if spec.origin and (file := Path(spec.origin).resolve()) in self.sources:
            spec.loader = AsHashed(name, file, self)
        elif not is_ours and self.is_installed(name):
            return None
        elif spec.origin:  # and not just a folder
            raise UserError(
                f"{spec.origin} is imported in a way that cannot be followed, so an edit to it "
                f"would go unnoticed. Put it beside your file, and use a plain import."
            )
        self.modules.append(name)
        return spec

    def is_installed(self, name: str) -> bool:
        return name in sys.stdlib_module_names or bool(PathFinder.find_spec(name, self.usual_path))


@cache
def neighbours() -> Neighbours:
    sys.meta_path.insert(0, finder := Neighbours())
    return finder


def unload() -> None:
    """Forget the user's modules, so that the next run loads them afresh."""
    if neighbours.cache_info().currsize:
        finder = neighbours()
        for name in finder.modules:
            sys.modules.pop(name, None)
        sys.meta_path.remove(finder)
        sys.path[:] = finder.usual_path
    neighbours.cache_clear()


def loaded_modules() -> list[ModuleType]:
    return list(neighbours().loaded.values())


def function_named(name: str) -> Any:
    file, finder = file_of(name), neighbours()
    finder.sources |= {path.resolve(): source for path, source in file.sources}
    finder.folders.append(str(file.path.parent))
    finder.modules.append(name)
    module = sys.modules[name] = finder.loaded.get(file.path.resolve(), ModuleType(name))
    module.__file__ = str(file.path)
    AsHashed(name, file.path, finder).exec_module(module)
    if not callable(function := getattr(module, file.part, None)):
        raise UserError(f"{file.path}: {file.part} is neither a function nor a class")
    return function


def place_of(name: str, hook: str = "") -> str:
    file = file_of(name)
    return f"{file.path}: {file.part}.{hook}" if hook else f"{file.path}: {file.part}"


@contextmanager
def errors_traced_to(names: Sequence[str]) -> Iterator[None]:
    """Re-raise errors as `UserError`s that quote the user's lines from the traceback. `names` lists
    the user's functions and classes in use. On exit, the user's modules are unloaded."""
    files = list(map(file_of, names))
    try:
        yield
    except (Exception, SystemExit) as error:
        paths = {str(path) for file in files for path, _ in file.sources}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in paths]
        if not files or (isinstance(error, UserError | OSError) and not frames):
            raise
        cause = "".join(traceback.format_exception_only(error)).strip()
        lines = [f"{f.filename}, line {f.lineno}, in {f.name}: {f.line}" for f in frames[-5:]]
        used = " and ".join(f"{file.path}:{file.part}" for file in files)
        lines = lines or [f"While training with {used}:"]
        raise UserError("\n  ".join([*lines, cause])) from error
    finally:
        unload()


Hook = Callable[[Any, Batch], Any]
TOLD = ("nothing", "the noise rate", "which labels are wrong")


def seed_own_code(seed: int, purpose: str) -> None:
    """Seed the global random generators, including PyTorch's, that a user's code may draw from."""
    import torch

    seed_global_generators(seed, purpose)
    torch.manual_seed(int(stream(seed, f"torch {purpose}").integers(2**32)))


def own_class(name: str) -> type[Method]:
    kind, place = function_named(name), place_of(name)
    if not (isinstance(kind, type) and issubclass(kind, Method)):
        raise UserError(f"{place} must be a subclass of robust_sgd.networks.Method")
    if kind.told not in TOLD:
        raise UserError(
            f"{place}.told must be one of {', '.join(map(repr, TOLD))}, and not {kind.told!r}. "
            f"To train it on the true labels, give it a row with eps: 0."
        )
    if type(kind.network_count) is not int or kind.network_count < 1 or hasattr(kind, "has_peer"):
        raise UserError(
            f"{place} must give its number of networks as in `network_count = 2`, and say how "
            f"they train in `objective`"
        )
    return kind


def wrong_result(place: str, wanted: str, found: Any) -> UserError:
    kind = type(found).__name__
    shown = f"{kind} of shape {tuple(found.shape)}" if hasattr(found, "shape") else kind
    return UserError(f"{place} must return {wanted}, but gave a {shown}")


def checked_loss(place: str, hook: Hook) -> Hook:
    import torch

    def loss(logits: Tensor, batch: Batch) -> Tensor:
        losses = hook(logits, batch)
        if not isinstance(losses, torch.Tensor) or losses.shape != logits.shape[:1]:
            raise wrong_result(place, f"a tensor of {len(logits)} losses, one a sample", losses)
        return losses

    return loss


def checked_select(place: str, hook: Hook) -> Hook:
    import torch

    def select(losses: Tensor, batch: Batch) -> Tensor:
        found = hook(losses, batch)
        try:
            return torch.as_tensor(as_indices(found, len(losses)), device=losses.device)
        except ValueError as error:
            raise UserError(f"{place} must return {error}") from None

    return select


def checked_objective(place: str, hook: Hook) -> Hook:
    import torch

    def objective(networks: Sequence[nn.Module], batch: Batch) -> list[Tensor] | None:
        # Pass a copy and drop its reports, since only the user knows which samples the step uses.
        if (found := hook(networks, replace(batch))) is None:
            return None
        is_several = isinstance(found, list | tuple) or getattr(found, "ndim", 0) > 0
        values = list(found) if is_several else [found]
        are_numbers = all(isinstance(each, torch.Tensor) and each.numel() == 1 for each in values)
        if not are_numbers or len(values) not in (1, len(networks)):
            wanted = f"a tensor of one number, or as many as its network_count of {len(networks)}"
            raise wrong_result(place, wanted, found)
        if not all(each.requires_grad for each in values):
            raise UserError(f"{place} returned a number without a gradient. To skip, return None")
        return [each.reshape(()) for each in values]

    return objective


CHECKED = {"loss": checked_loss, "select": checked_select, "objective": checked_objective}
"""For each hook's name, the function that wraps a user's hook in a check of its result."""


def own_hook(hook: str, name: str) -> Hook:
    """Wrap a user's function of (values, labels) as a checked `loss` or `select` hook."""
    function = function_named(name)
    return CHECKED[hook](place_of(name), lambda values, batch: function(values, batch.labels))


def own_network(blueprint: Blueprint) -> nn.Module:
    import torch

    name, classes = blueprint.architecture, blueprint.classes
    network = function_named(name)(blueprint.shape, classes)
    if not isinstance(network, torch.nn.Module):
        raise wrong_result(place_of(name), "a torch.nn.Module", network)
    with torch.no_grad():  # this also gives lazy layers their sizes
        outputs = network.eval()(torch.zeros(2, *blueprint.shape))
    if getattr(outputs, "shape", None) != (2, classes):
        wanted = f"a network that maps 2 inputs to shape (2, {classes})"
        raise wrong_result(place_of(name), wanted, outputs)
    return network


def own_noise(name: str, samples: Examples, classes: int, eps: float, seed: int) -> Integers:
    """Call the user's noise function `name` on a copy of the samples, and return its labels."""
    seed_own_code(seed, "corruption")
    found = function_named(name)(*map(np.copy, samples), eps, stream(seed, "corruption"))
    labels = as_array(found)
    wanted = f"{len(samples.labels)} class numbers from 0 to {classes - 1}"
    if labels.shape != samples.labels.shape:
        raise wrong_result(place_of(name), wanted, found)
    if len(others := labels[~np.isin(labels, range(classes))]):
        raise UserError(f"{place_of(name)} must return {wanted}, but one is {others[0]}")
    return labels.astype(np.int64)
