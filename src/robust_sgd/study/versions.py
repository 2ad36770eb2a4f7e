"""Decide which versions of the training code give the same results as the current one.

A record names its code by hashes ("digests"), joined by hyphens: one of the training code with its
engine, and one of each built-in method that it ran. For each of these "parts",
`data/training-digests.yaml` lists the hashes that were shown to give the same results.
"""

import ast
import re
from functools import cache
from itertools import combinations
from pathlib import Path

from robust_sgd.common.digests import code_digest, files_of, text_digest
from robust_sgd.common.documents import read_document
from robust_sgd.common.files import HOME
from robust_sgd.common.messages import UserError
from robust_sgd.inputs.files import OWN_FILES, is_own
from robust_sgd.inputs.reads import are_unchanged
from robust_sgd.study.records import Record
from robust_sgd.training import methods
from robust_sgd.training.data import data_hash
from robust_sgd.training.engines import ENGINES
from robust_sgd.training.spec import Spec

TRAINABLE = re.compile(
    r"Parameter\w*|requires_grad_?|Module\w*|Sequential|\w*(Linear|Embedding|Conv\dd|Norm(\dd)?)"
)
IMPORT = ast.Import | ast.ImportFrom
STATELESS = IMPORT | ast.FunctionDef | ast.Expr


def may_have_been_mistrained(spec: Spec) -> bool:
    names = [name for name in spec.own_code if name in OWN_FILES]
    is_affected = spec.column in names and is_affected_method(spec.column)
    return is_affected or any(share_state(*pair) for pair in combinations(names, 2))


@cache
def is_affected_method(name: str) -> bool:
    for node in (node for each in OWN_FILES[name].statements.values() for node in ast.walk(each)):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.keyword(arg=str(word)):
                if word == "has_peer" or TRAINABLE.fullmatch(word):
                    return True
            case ast.Constant(value="the true labels"):
                return True
            case ast.Subscript(ctx=ast.Store()) if ast.unparse(node.value).endswith("labels"):
                return True
            case ast.Call() if ast.unparse(node.func).endswith("LabelFilter"):
                if len(node.args + node.keywords) < 2:  # without a warm-up, its rule has changed
                    return True
    return False


@cache
def share_state(name: str, other: str) -> bool:
    """Whether two of a user's functions or classes may share a class or a mutable global. An
    earlier release wrongly gave each of the two its own copy of such shared state."""
    ours, theirs = OWN_FILES[name].statements, OWN_FILES[other].statements
    nodes = [node for each in (ours | theirs).values() for node in ast.walk(each)]
    rebinds = any(isinstance(node, ast.Global) for node in nodes)
    shared = (ours[place] for place in ours.keys() & theirs.keys())
    return any(
        rebinds or not isinstance(getattr(each, "value", None), ast.Constant)
        for each in shared
        if not isinstance(each, STATELESS)
    )


DIGESTS_FILE = HOME / "data/training-digests.yaml"
TRAINING_CODE = ("common/compiling", "common/simd", "common/streams", "networks", "training")
"""The packages and modules whose files are hashed as the training code, even if never imported."""
CONVEX_CODE = ("study", "convex", "estimators", "inputs", "common", "workflow/jobs/trials")
"""The packages and modules that decide the results of convex trials."""
EDITED = "The code or its inputs were edited while the workflow ran. Start it again."
KINDS = {kind.__name__: kind for kind in methods.built_in()}
PARTS = [*ENGINES, *KINDS]
DATA, CORRECTED = "data", "corrected"
Listed = dict[str, list[str]]
"""Maps each engine or method class, by name, to its code hashes that give identical results."""


@cache
def part_files(part: str) -> list[Path]:
    """Return the files of only `part`, which names an engine or a method class.

    A method has its own file, and those of `methods/` whose names occur in that one's imports.
    """
    if part in ENGINES:
        return files_of(f"training/engines/{ENGINES[part].package}")
    others = [each for each in files_of("training/methods") if each.stem != "__init__"]
    files = [each for each in others if KINDS[part].__module__.endswith(f".{each.stem}")]
    for file in files:  # which grow meanwhile
        nodes = ast.walk(ast.parse(file.read_bytes()))
        imports = (ast.unparse(each) for each in nodes if isinstance(each, IMPORT))
        words = re.findall(r"\w+", " ".join(imports))
        files += (each for each in others if each.stem in words and each not in files)
    return sorted(files)


@cache
def part_digest(part: str) -> str:
    """Return the hash of the code of `part`, which names an engine or a method class. An engine's
    hash also covers the training code that all engines and methods share."""
    if part not in ENGINES:
        return text_digest(part, code_digest(*part_files(part)))
    of_others = {file for other in PARTS if other != part for file in part_files(other)}
    return code_digest(*(file for file in files_of(*TRAINING_CODE) if file not in of_others))


def parts_of(spec: Spec, engine: str) -> list[str]:
    return [engine, *(kind.__name__ for kind in spec.kinds)]


def training_digest(spec: Spec, engine: str) -> str:
    """Return the hash of the code that a run uses, which is the name of its record's folder.

    For a user's data set, a hash of the parsed data is appended. If the file is later parsed
    differently, the new record then goes to another folder and the old one is not overwritten.
    """
    digests = [part_digest(part) for part in parts_of(spec, engine)]
    digests += [CORRECTED] if may_have_been_mistrained(spec) else []
    return "-".join([*digests, data_part(spec)] if has_own_inputs(spec) else digests)


def has_own_inputs(spec: Spec) -> bool:
    """Whether code outside `TRAINING_CODE` makes the run's inputs, so that their hash must tell."""
    return is_own(spec.dataset) or spec.encoder is not None


def data_part(spec: Spec) -> str:
    return DATA + data_hash(spec)[:8]


@cache
def listed_digests() -> Listed:
    return read_document(Listed, DIGESTS_FILE)


@cache
def names_todays(digest: str, *parts: str) -> bool:
    """Whether a digest has each part's current hash, or one known to give the same results."""
    for part in parts:
        listed, own = listed_digests().get(part, []), part_digest(part)
        if set(digest.split("-")).isdisjoint(listed if own in listed else [own]):
            return False
    return True


def trains_alike(spec: Spec, digest: str) -> bool:
    """Whether the code with this hash would train `spec` as the current code does."""
    named = set(digest.split("-"))
    if any(each.startswith(DATA) and each != data_part(spec) for each in named):
        return False
    if CORRECTED not in named and may_have_been_mistrained(spec):
        return False
    return any(names_todays(digest, *parts_of(spec, engine)) for engine in ENGINES)


def is_current(record: Record) -> bool:
    spec, provenance = record.spec, record.provenance
    same_data = not has_own_inputs(spec) or provenance.data_hash == data_hash(spec)
    same_data &= are_unchanged(provenance.files_read, spec.own_code)
    lowest = min(filter(None, record.metrics.curves.get("kept_loss", [])), default=0)
    is_refused = spec.optimisation.cannot_descend(lowest)
    return same_data and not is_refused and trains_alike(spec, provenance.source_digest)


def unlisted_parts(spec: Spec, engine: str) -> list[str]:
    """Return the names of the run's engine and methods whose hash is not in `DIGESTS_FILE`."""
    parts = parts_of(spec, engine)
    return [part for part in parts if part_digest(part) not in listed_digests().get(part, [])]


def check_unchanged(planned: Path, today: Path) -> None:
    """Raise UserError if a record's path as computed now (`today`) differs from the `planned` one.
    The path contains hashes of the code and inputs, so a difference means that they were edited."""
    if planned.parts[-len(today.parts) :] != today.parts:
        raise UserError(EDITED)
