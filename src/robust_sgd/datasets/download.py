"""Get a data set's file from the user's folder or from the first mirror that has it."""

import gzip
import io
import os
import sys
import tarfile
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from robust_sgd.common.errors import UserError
from robust_sgd.common.files import write_atomically
from robust_sgd.datasets.source import FOLDER_VARIABLE, Source

TIMEOUT_SECONDS, TRIAL_SECONDS, LEAST_RATE = 20.0, 5.0, 500_000.0
# The errors of `requests` are OSErrors too.
UNREADABLE = (OSError, EOFError, zlib.error, tarfile.TarError)
Content = TypeVar("Content")


def fetch_files(source: Source, folder: Path) -> None:
    for file in source.files:
        if not (folder / file).exists():
            fetch(source, file, folder)


def fetch(source: Source, file: str, folder: Path, timeout: float = TIMEOUT_SECONDS) -> None:
    """Put the file into `folder`, uncompressed and checked."""
    if supplied := os.environ.get(FOLDER_VARIABLE):
        content = read_supplied(source, file, Path(supplied).expanduser())
    else:

        def unpack(body: bytes, url: str) -> bytes:
            return source.checked(file, gzip.decompress(body) if source.gzipped else body, url)

        content = download(source, f"{file}.gz" if source.gzipped else file, unpack, timeout)
    write_atomically(folder / file, content)


def read_supplied(source: Source, file: str, root: Path) -> bytes:
    torchvision_folder = root / source.name.upper() / "raw"
    for folder in (root / source.name, root, torchvision_folder):
        for path in filter(Path.is_file, (folder / file, folder / f"{file}.gz")):
            try:
                content = path.read_bytes()
                content = gzip.decompress(content) if path.suffix == ".gz" else content
            except UNREADABLE as error:
                raise UserError(f"{path} cannot be read: {error}") from error
            return source.checked(file, content, path)
    raise UserError(
        f"{FOLDER_VARIABLE} is {root}, but neither that folder nor its subfolder {source.name} "
        f"holds {file} or {file}.gz. Put the file there, or unset {FOLDER_VARIABLE} to download it."
    )


class TooSlow(Exception):
    def __init__(self, rate: float) -> None:
        self.rate = rate


class Body(io.BytesIO):
    """It gives up on a mirror that is slower than `least_rate`, in bytes a second."""

    def __init__(self, least_rate: float) -> None:
        super().__init__()
        self.least_rate, self.start = least_rate, time.monotonic()

    def write(self, chunk: Any) -> int:
        written, seconds = super().write(chunk), time.monotonic() - self.start
        if seconds > TRIAL_SECONDS and self.tell() < self.least_rate * seconds:
            raise TooSlow(self.tell() / seconds)
        return written


def download(
    source: Source, name: str, unpack: Callable[[bytes, str], Content], timeout: float
) -> Content:
    """What `unpack` makes of the first fast mirror's copy that it accepts.

    If none is fast, the slow ones are tried again, the fastest first.
    """
    import pooch  # here, since it is slow to load and training does not need it

    failures: list[str] = []
    slow: dict[str, float] = {}
    fast_enough = [(f"{mirror.rstrip('/')}/{name}", LEAST_RATE) for mirror in source.mirrors]

    def attempts() -> Iterator[tuple[str, float]]:
        yield from fast_enough
        yield from ((url, 0) for url in sorted(slow, key=slow.__getitem__, reverse=True))

    for url, least_rate in attempts():
        print(f"Downloading {url}", file=sys.stderr)
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=timeout, chunk_size=2**16)
        try:
            downloader(url, body := Body(least_rate), None)
            return unpack(body.getvalue(), url)
        except TooSlow as slowness:
            slow[url] = slowness.rate
        except UserError:
            failures.append(f"  {url}: wrong content\n")
        except UNREADABLE as error:
            failures.append(f"  {url}: {str(error).splitlines()[0]}\n")
    needed = source.archive or f"{', '.join(source.files)} (gzipped or not)"
    raise UserError(
        f"No mirror supplied {name}:\n{''.join(failures)}"
        f"Put {needed} into a folder, and run again with {FOLDER_VARIABLE}=that folder."
    )
