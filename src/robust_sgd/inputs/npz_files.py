"""Read a user's arrays from an `.npz` file. Nothing is unpickled."""

import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.errors import UserError
from robust_sgd.inputs.files import MOST_DATA_BYTES

NAMES = ("x_train", "y_train", "x_test", "y_test")
LARGEST = 1e30
"""The largest magnitude that an input may have, since networks compute in single precision."""
MOST_NUMBERS_A_SAMPLE = 500_000
TRUTH = "y_train_true"


class Part(NamedTuple):
    """The training or the test part of a file."""

    inputs: NDArray[Any]
    targets: NDArray[Any]
    true_targets: NDArray[Any] | None = None


def read_npz(path: Path) -> tuple[Part, Part | None]:
    """The training part, and the test part if there is one."""
    arrays = arrays_in(path)
    wanted = NAMES if set(arrays) & set(NAMES[2:]) else NAMES[:2]
    if missing := [name for name in wanted if name not in arrays]:
        raise UserError(
            f"{path} has no array {missing[0]}. It needs x_train and y_train, and may have x_test "
            f"and y_test."
        )
    training = part_of(path, arrays, "x_train", "y_train")
    if TRUTH in arrays:
        training = training._replace(true_targets=part_of(path, arrays, "x_train", TRUTH).targets)
    test = part_of(path, arrays, "x_test", "y_test") if "x_test" in arrays else None
    if test and test.inputs.shape[1:] != training.inputs.shape[1:]:
        raise UserError(
            f"{path}: a sample of x_train has shape {training.inputs.shape[1:]}, but one of x_test "
            f"has {test.inputs.shape[1:]}"
        )
    return training, test


def arrays_in(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MOST_DATA_BYTES:
            raise UserError(f"{path} unpacks to {size:,} bytes; the limit is {MOST_DATA_BYTES:,}")
        with np.load(path, allow_pickle=False) as file:
            wanted = [name for name in file if name.lower() in (*NAMES, TRUTH)]
            return {name.lower(): np.asarray(file[name]) for name in wanted}
    except (OSError, EOFError, ValueError, MemoryError, zlib.error, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} is not an .npz file of plain arrays ({error}). Save numbers and text, and no "
            f"Python objects, with numpy.savez."
        ) from error


def unread_arrays(path: Path) -> list[str]:
    with np.load(path, allow_pickle=False) as file:
        return [name for name in file if name.lower() not in (*NAMES, TRUTH)]


def part_of(path: Path | str, arrays: dict[str, NDArray[Any]], x: str, y: str) -> Part:
    inputs, targets = arrays[x], arrays[y]
    if inputs.dtype.kind not in "buif" or not inputs.ndim or not inputs.size:
        raise UserError(f"{path}: {x} must hold real numbers, with a row for each sample")
    if (
        targets.dtype.kind not in "buifUS"
        or targets.shape[1:] not in [(), (1,)]
        or not targets.ndim
    ):
        raise UserError(
            f"{path}: {y} must hold one number or name a sample, but has shape {targets.shape}"
        )
    if (size := inputs[0].size) > MOST_NUMBERS_A_SAMPLE:
        limit = f"the limit is {MOST_NUMBERS_A_SAMPLE:,}"
        raise UserError(f"{path}: a sample of {x} has {size:,} numbers, and {limit}")
    if len(inputs) != len(targets):
        raise UserError(f"{path}: {x} has {len(inputs)} samples, but {y} has {len(targets)}")
    for name, values in {x: inputs, y: targets}.items():
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            index = np.unravel_index(np.isfinite(values).argmin(), values.shape)
            raise UserError(f"{path}: {name}{list(map(int, index))} is missing or infinite")
    if (largest := max(abs(float(inputs.min())), float(inputs.max()))) > LARGEST:
        raise UserError(f"{path}: {x} holds {largest:g}, and the limit is ±{LARGEST:g}")
    return Part(inputs[:, None] if inputs.ndim == 1 else inputs, targets.ravel())
