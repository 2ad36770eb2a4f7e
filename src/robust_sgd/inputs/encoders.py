"""Find a pretrained encoder, and cache the embeddings that it gives.

The cache is a SQLite file for each revision of a model, with a row for each input's hash.
"""

import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robust_sgd.common.digests import code_digest, files_of, text_digest
from robust_sgd.common.messages import UserError, counted
from robust_sgd.inputs.files import Picture, content_key, own_name

IMAGE_ENCODER, TEXT_ENCODER = "facebook/dinov2-small", "sentence-transformers/all-MiniLM-L6-v2"
MODEL_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors", "1_Pooling/*.json"]
"""The files of a model that are downloaded and hashed. None is code or a pickle."""
EMBEDDING_VERSION = "7b45e032a790"
"""What a record's data hash knows of our code that embeds. Change it if embeddings change."""
PINNED = re.compile(r"(.+)@([0-9a-f]{40})")
IMAGES_AT_ONCE, TEXTS_AT_ONCE, MORE_ON_A_GPU = 4, 32, 16
QUIET_SECONDS = 5


class Encoder(NamedTuple):
    place: str
    """The name of a model on the Hugging Face Hub, or the absolute path of a folder."""
    revision: str
    """The model's commit on the Hub, or a hash of the folder's files."""


ENCODERS: dict[str, Encoder] = {}
"""The encoders that configs have named, by the names that specs use for them."""


def registered(encoder: Encoder) -> str:
    """Return the encoder's name in a spec, such as `dinov2-small@3fa2c1d9e0ab`."""
    name = own_name(Path(encoder.place).name, text_digest(encoder.revision))
    ENCODERS[name] = encoder
    return name


@contextmanager
def explained(name: str, inputs: str = "your data") -> Iterator[None]:
    """Turn a failure to get or to run the encoder `name` into one message that says what to do."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # `transformers` and the Hub's client raise errors of many kinds
        cause = " ".join(str(error).split())
        if getattr(error, "name", None) in ("transformers", "huggingface_hub"):
            install = "In a checkout of robust-sgd, run: pip install '.[encoders]'"
            raise UserError(f"The encoder {name} needs a package ({cause}). {install}") from error
        raise UserError(
            f"The encoder {name} cannot be used: {cause:.200}\nIt must be a Hugging Face model "
            f"with safetensors weights, for {inputs}. Without a network, download it "
            f"elsewhere, and give its folder as the encoder."
        ) from error


def encoder_named(name: str, start: Path = Path()) -> Encoder:
    """Find the encoder in the folder `name`, or else on the Hub. The revision that was downloaded
    before is kept. `NAME@COMMIT` picks one, and so needs no network yet."""
    if (folder := start / Path(name).expanduser()).is_dir():
        files = sorted(file for pattern in MODEL_FILES for file in folder.glob(pattern))
        return Encoder(str(folder.resolve()), text_digest(*(content_key(f).hex() for f in files)))
    if pinned := PINNED.fullmatch(name):
        return Encoder(*pinned.groups())
    with explained(name):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(name, "config.json")
        config = cached if isinstance(cached, str) else hf_hub_download(name, "config.json")
    return Encoder(name, Path(config).parent.name)


def cache_file(encoder: Encoder) -> Path:
    from platformdirs import user_cache_path

    code = code_digest(*files_of("inputs/embedding", "inputs/images"))
    name = text_digest(encoder.revision, code)
    return user_cache_path("robust-sgd", ensure_exists=True) / f"{name}.sqlite"


def locked(file: Path) -> AbstractContextManager[Any]:
    """Lock a cache, so that jobs with the same inputs wait for the first, which uses all cores."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{file}.lock")
    with suppress(Timeout):
        return lock.acquire(QUIET_SECONDS)
    print("Waiting for another process that is embedding with this encoder.", file=sys.stderr)
    return lock.acquire()


def embeddings(encoder: Encoder, items: Sequence[Picture] | Sequence[str]) -> NDArray[np.float32]:
    """The embedding of each image or text, scaled to length 1. Only new inputs are computed."""
    keys, file = list(map(content_key, items)), cache_file(encoder)
    with locked(file), closing(sqlite3.connect(file)) as cache:
        cache.execute("PRAGMA synchronous = NORMAL")
        cache.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, value BLOB)")
        known = {key for (key,) in cache.execute("SELECT key FROM embeddings")}
        if new := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
            for rows in computed(encoder, new):
                with cache:
                    cache.executemany("INSERT INTO embeddings VALUES (?, ?)", rows)
        query = "SELECT value FROM embeddings WHERE key = ?"
        values = b"".join(cache.execute(query, [key]).fetchone()[0] for key in keys)
    found = np.frombuffer(values, np.float32).reshape(len(keys), -1)
    return np.asarray(found / np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-30))


def why_unreadable(picture: Picture) -> str:
    from robust_sgd.inputs.images import opened

    try:
        opened(picture, 1)
    except UserError as error:
        return str(error)
    return ""


def computed(encoder: Encoder, items: dict[bytes, Any]) -> Iterator[list[tuple[bytes, bytes]]]:
    """Embed the items on all cores or on a GPU. Yield each batch's keys and embeddings."""
    from joblib import Parallel, delayed
    from tqdm import tqdm

    keys, are_texts = list(items), isinstance(next(iter(items.values())), str)
    in_parallel = Parallel(n_jobs=-1, require="sharedmem", return_as="generator")
    bar: Any = {"total": len(keys), "mininterval": 0.2 if sys.stderr.isatty() else 30}
    if are_texts:
        keys.sort(key=lambda key: len(items[key]))  # so that a batch needs little padding
    else:  # to name the unreadable files before the long work
        checks = in_parallel(delayed(why_unreadable)(item) for item in items.values())
        checks = tqdm(checks, "Reading the images", leave=False, disable=None, **bar)
        if faults := list(filter(None, checks)):
            heading = f"{counted(len(faults), 'file')} cannot be used:"
            raise UserError("\n".join([heading, *faults[:20]]))
    with explained(encoder.place, "texts" if are_texts else "images"):
        import torch
        from huggingface_hub import snapshot_download

        from robust_sgd.inputs.embedding import Embedder

        folder = encoder.place
        if not Path(folder).is_absolute():
            wanted = [*MODEL_FILES, "README.md"]
            folder = snapshot_download(folder, revision=encoder.revision, allow_patterns=wanted)
        has_gpu, threads = torch.cuda.is_available(), torch.get_num_threads()
        embed = Embedder(Path(folder), are_texts, "cuda" if has_gpu else "cpu")
        size = (TEXTS_AT_ONCE if are_texts else IMAGES_AT_ONCE) * (MORE_ON_A_GPU if has_gpu else 1)
        batches = [keys[start : start + size] for start in range(0, len(keys), size)]
        torch.set_num_threads(1)  # a batch on each core is faster than all cores on each batch
        try:
            results = in_parallel(delayed(embed)([items[key] for key in each]) for each in batches)
            with tqdm(desc="Embedding", unit=" texts" if are_texts else " images", **bar) as shown:
                for batch, found in zip(batches, results, strict=True):
                    yield [(key, row.tobytes()) for key, row in zip(batch, found, strict=True)]
                    shown.update(len(batch))
        finally:
            torch.set_num_threads(threads)
