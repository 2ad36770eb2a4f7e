"""Which versions of the code give the same results as today's.

A record names its code by digests, joined by hyphens: one of the training loop with its engine,
and one of each built-in method that it ran. `data/training-digests.yaml` lists, for each of these
parts, the digests that were shown to train alike.
"""

from functools import cache
from pathlib import Path

from robust_sgd.common.digests import code_digest, digest_of, imported_by, text_digest
from robust_sgd.common.errors import UserError
from robust_sgd.common.workspace import HOME
from robust_sgd.common.yaml_files import read_document
from robust_sgd.experiments import labelling, measuring
from robust_sgd.experiments.run_data import data_hash
from robust_sgd.networks.engines import ENGINES
from robust_sgd.networks.methods import built_in
from robust_sgd.own.files import is_own
from robust_sgd.records.formats import Record
from robust_sgd.records.specs import Spec

DIGESTS_FILE = HOME / "data/training-digests.yaml"
TRAINING_CODE = (measuring.__name__, labelling.__name__, "robust_sgd.datasets.scaling")
NO_TRAINING_CODE = ("robust_sgd.common.errors", "robust_sgd.networks.own_code", "robust_sgd.own")
"""These only load a user's code, and say what is wrong with it."""
METHOD_CODE = "robust_sgd.networks.methods"
CONVEX_CODE = "robust_sgd.experiments.trials"
KINDS = {kind.__name__: kind for kind in built_in()}
PARTS = [*ENGINES, *KINDS]
DATA = "data"
Listed = dict[str, list[str]]
"""By part: an engine's name, or that of a method's class."""


@cache
def part_digest(part: str) -> str:
    if part in ENGINES:
        roots = (*TRAINING_CODE, ENGINES[part].package)
        return digest_of(imported_by(roots, without=(*NO_TRAINING_CODE, METHOD_CODE)))
    module = KINDS[part].__module__
    if not module.startswith(METHOD_CODE):  # plain SGD's code is part of the loop's
        return text_digest(part)
    return text_digest(
        part, digest_of(imported_by([module], without=["robust_sgd.networks.method"]))
    )


def parts_of(spec: Spec, engine: str) -> list[str]:
    return [engine, *(kind.__name__ for kind in spec.method.kinds)]


def training_digest(spec: Spec, engine: str) -> str:
    """For a user's data it ends with their hash, so that another reading overwrites no record."""
    digests = [part_digest(part) for part in parts_of(spec, engine)]
    return "-".join([*digests, data_part(spec)] if is_own(spec.dataset) else digests)


def data_part(spec: Spec) -> str:
    return DATA + data_hash(spec)[:8]


@cache
def convex_digest() -> str:
    return code_digest(CONVEX_CODE)


@cache
def listed_digests() -> Listed:
    return read_document(Listed, DIGESTS_FILE)


def current_digests(part: str) -> list[str]:
    """Today's digest of a part, and those that are known to train alike."""
    listed = listed_digests().get(part, [])
    return listed if part_digest(part) in listed else [part_digest(part)]


def trains_alike(spec: Spec, digest: str) -> bool:
    """Whether the code behind a record's digest would train this spec as today's code does."""
    named = set(digest.split("-"))
    if any(each.startswith(DATA) and each != data_part(spec) for each in named):
        return False
    return any(
        all(named.intersection(current_digests(part)) for part in parts_of(spec, engine))
        for engine in ENGINES
    )


def is_current(record: Record) -> bool:
    spec, provenance = record.spec, record.provenance
    same_data = not is_own(spec.dataset) or provenance.data_hash == data_hash(spec)
    return same_data and trains_alike(spec, provenance.source_digest)


def unlisted_parts(spec: Spec, engine: str) -> list[str]:
    """The parts of a run's code that were edited, and not yet compared with the listed code."""
    parts = parts_of(spec, engine)
    return [part for part in parts if part_digest(part) not in listed_digests().get(part, [])]


def check_unchanged(planned: Path, today: Path) -> None:
    """A record's path ends with digests of all that it is computed from."""
    if planned.parts[-len(today.parts) :] != today.parts:
        raise UserError(
            "The code or its inputs were edited while the workflow ran. Start it again."
        )
