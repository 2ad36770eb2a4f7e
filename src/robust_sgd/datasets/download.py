"""Get a data set's file from the user's folder or from the first mirror that has it."""

import gzip
import io
import os
import sys
import zlib
from pathlib import Path

import pooch

from robust_sgd.datasets.source import FOLDER_VARIABLE, Source
from robust_sgd.errors import UserError
from robust_sgd.files import write_atomically

TIMEOUT_SECONDS = 20.0
UNREADABLE = (OSError, EOFError, zlib.error)  # the errors of `requests` are OSErrors too


def fetch(source: Source, file: str, folder: Path, timeout: float = TIMEOUT_SECONDS) -> None:
    """Put the file into `folder`, uncompressed and checked."""
    if supplied := os.environ.get(FOLDER_VARIABLE):
        content = read_supplied(source, file, Path(supplied).expanduser())
    else:
        content = download(source, file, timeout)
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


def download(source: Source, file: str, timeout: float) -> bytes:
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=timeout, chunk_size=2**16)
    failures = []
    for mirror in source.mirrors:
        url = f"{mirror.rstrip('/')}/{file}.gz"
        print(f"Downloading {url}", file=sys.stderr)
        try:
            downloader(url, body := io.BytesIO(), None)
            return source.checked(file, gzip.decompress(body.getvalue()), url)
        except UserError:
            failures.append(f"  {url}: wrong content (the SHA-256 differs)\n")
        except UNREADABLE as error:
            failures.append(f"  {url}: {error}\n")
    raise UserError(
        f"No mirror supplied {file}:\n{''.join(failures)}"
        f"Put {', '.join(source.files)} (gzipped or not) into a folder, "
        f"and run again with {FOLDER_VARIABLE}=that folder."
    )
