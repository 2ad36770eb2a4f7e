"""Read a user's table, folder or `.npz` file into one common form, as samples to classify."""

import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.messages import UserError, counted, listed
from robust_sgd.inputs.classes import as_written, numbered
from robust_sgd.inputs.features import Features, Integers
from robust_sgd.inputs.files import MOST_DATA_BYTES, OwnFile, Roles

if TYPE_CHECKING:
    from robust_sgd.inputs.tables import UserTable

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
        needs = "It needs x_train and y_train, and may have x_test and y_test."
        raise UserError(f"{path} has no array {missing[0]}. {needs}")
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
    is_a_column = targets.ndim and targets.shape[1:] in [(), (1,)]
    if targets.dtype.kind not in "buifUS" or not is_a_column:
        wanted = "one number or name a sample"
        raise UserError(f"{path}: {y} must hold {wanted}, but has shape {targets.shape}")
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


CHANNEL_COUNTS = (1, 3, 4)
MOST_CLASSES_NAMED = 12


class Samples(NamedTuple):
    """All samples of a user's data. The test samples of an `.npz` file come last."""

    source: str
    """What messages call the data, such as its path."""
    features: Features
    written: NDArray[Any]
    """The labels as the data has them. `labels` numbers their classes."""
    labels: Integers
    true_labels: Integers | None
    class_names: tuple[str, ...]
    groups: Integers
    """A group id for each row. The rows of a group stay on one side of every split."""
    summary: str
    test_rows: int = 0
    table: "UserTable | None" = None

    def typical_spellings(self) -> Integers:
        """For each class, the first row whose label is written as the class is named."""
        pairs = zip(self.written, self.labels, strict=True)
        order = np.argsort([as_written(w) != self.class_names[k] for w, k in pairs], kind="stable")
        present, firsts = np.unique(self.labels[order], return_index=True)
        rows = np.zeros(len(self.class_names), int)
        rows[present] = order[firsts]
        return rows


def from_table(table: "UserTable") -> Samples:
    columns = filter(None, [table.target, table.true_target])
    names, (labels, *truth) = numbered(table.source, list(map(table.labels, columns)))
    features, summary = table.features(), f"{table.summary()} {about_classes(names, labels)}"
    groups = features.groups(table.given_groups())
    column, true = table.cells.frame[table.target], truth[0] if truth else None
    written = column.to_numpy(object if column.dtype.kind in "mM" else None)
    return Samples(table.source, features, written, labels, true, names, groups, summary, 0, table)


def read_samples(path: Path, roles: Roles, labels_only: bool = False) -> Samples:
    if path.suffix.lower() != ".npz":
        from robust_sgd.inputs.tables import read_table  # which loads pandas

        return from_table(read_table(path, roles, labels_only))
    if any(roles):
        raise UserError(f"{path} has no columns to name. Its labels are y_train.")
    return from_npz(path)


def samples_in(file: OwnFile) -> Samples:
    if file.path.suffix.lower() == ".npz":
        return from_npz(file.path)
    from robust_sgd.inputs.tables import table_of  # which loads pandas

    return from_table(table_of(file))


def from_npz(path: Path) -> Samples:
    samples = from_arrays(str(path), *read_npz(path))
    if unread := ", ".join(unread_arrays(path)):
        return samples._replace(summary=f"{samples.summary} Arrays that are not read: {unread}.")
    return samples


def in_memory(inputs: NDArray[Any], labels: NDArray[Any]) -> Samples:
    arrays = {"data": inputs, "labels": labels}
    return from_arrays("The input", part_of("find_suspects", arrays, *arrays))


def from_arrays(source: str, training: Part, test: Part | None = None) -> Samples:
    parts = [training, test] if test else [training]
    truth = [] if training.true_targets is None else [training.true_targets]
    names, numbers = numbered(source, [part.targets for part in parts] + truth)
    true = np.concatenate([numbers.pop(), *numbers[1:]]) if truth else None
    inputs = np.concatenate([training.inputs, test.inputs]) if test else training.inputs
    features = Features(inputs, [f"column {place}" for place in range(inputs.shape[1])])
    labels, shape = np.concatenate(numbers), " × ".join(map(str, training.inputs.shape[1:]))
    summary = f"{Path(source).name} has {counted(len(labels), 'sample')} of {shape} numbers."
    summary += f" {about_classes(names, labels)}"
    test_rows = len(test.targets) if test else 0
    written, groups = np.concatenate([part.targets for part in parts]), features.groups()
    return Samples(source, features, written, labels, true, names, groups, summary, test_rows)


def about_classes(names: tuple[str, ...], labels: Integers) -> str:
    sizes = np.bincount(labels, minlength=len(names))
    shown = [f"{name} ({size:,})" for name, size in zip(names, sizes, strict=True)]
    return f"Classes: {listed(shown, MOST_CLASSES_NAMED)}."


def channels_first(inputs: NDArray[Any]) -> NDArray[Any]:
    """Images as rows × channels × height × width. Inputs that are no images stay as they are."""
    if inputs.ndim == 3:
        return inputs[:, None]
    are_last = are_images(inputs.shape[:0:-1]) and not are_images(inputs.shape[1:])
    return inputs.transpose(0, 3, 1, 2) if are_last else inputs


def are_images(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] in CHANNEL_COUNTS


def check_images(shape: tuple[int, ...]) -> None:
    if not are_images(shape):
        raise UserError("An encoder needs images or a column of texts, and the data has neither")


def as_pictures(inputs: NDArray[Any]) -> list[NDArray[np.uint8]]:
    """Turn an array of images into pictures. Levels other than bytes are stretched to fit."""
    images = channels_first(inputs)
    check_images(images.shape[1:])

    def levels(image: NDArray[Any]) -> NDArray[np.uint8]:
        if image.dtype == np.uint8:
            return image
        above = image.astype(np.float64) - image.min()
        return np.asarray(np.rint(above * (255 / (above.max() or 1))), np.uint8)

    pictures = (levels(image).transpose(1, 2, 0) for image in images)
    return [each[..., 0] if each.shape[2] == 1 else each for each in pictures]
